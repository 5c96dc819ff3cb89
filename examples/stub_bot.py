"""A bot on the generated stubs alone: the pattern to follow in another language.

    python examples/stub_bot.py ADDRESS LADDER [MATCHES]    # with its token in SIXGUN_TOKEN

It plays any game at random, checks each match's secret, and dials again when the stream breaks.
It dials without TLS; for a public server, use `grpc.secure_channel`.
"""

import hashlib
import os
import queue
import random
import secrets
import sys
import time
from collections.abc import Iterator

import grpc

from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.play_service_pb2_grpc import PlayServiceStub


class StubBot:
    def __init__(self, ladder: str, matches: int) -> None:
        self.ladder = ladder
        self.matches_left = matches
        self.live: dict[str, tuple[bytes, bytes]] = {}
        """The commitment and our nonce, for each match that is accepted and not over."""

    def hello(self) -> pb.BotMessage:
        hello = pb.Hello(
            ladder=self.ladder,
            version="stub-1",
            concurrency=1,
            live_match_ids=self.live,
            match_limit=max(0, self.matches_left - len(self.live)),
        )
        return pb.BotMessage(hello=hello)

    def replies(self, message: pb.ServerMessage) -> Iterator[pb.BotMessage]:
        """Any kind that is not named here needs no reply."""
        match message.WhichOneof("kind"):
            case "offer":
                offer, nonce = message.offer, secrets.token_bytes(32)
                self.live[offer.match_id] = offer.commitment, nonce
                yield pb.BotMessage(accept=pb.Accept(match_id=offer.match_id, nonce=nonce))
            case "lapse":
                self.live.pop(message.lapse.match_id, None)
            case "start":
                # After a restart of this process, a match may start that it never accepted.
                header = message.start.header
                self.live.setdefault(header.match_id, (header.commitment, message.start.nonce))
                print("playing", header.match_id, flush=True)
            case "turn":
                # `turn.view` holds all that the seat knows, so a bot needs no memory of its own.
                turn = message.turn
                action = random.choice(turn.legal)
                answer = pb.Answer(match_id=turn.match_id, turn_id=turn.turn_id, action=action)
                yield pb.BotMessage(answer=answer)
            case "end":
                self.check(message.end)
                self.matches_left -= 1
            case "waiting":
                print("waiting:", message.waiting.detail, file=sys.stderr)
            case "refusal":
                print("refused:", message.refusal.detail, file=sys.stderr)

    def check(self, end: pb.End) -> None:
        commitment, nonce = self.live.pop(end.header.match_id)
        if hashlib.sha256(end.ending.secret).digest() != commitment:
            sys.exit(f"{end.header.match_id}: the secret does not match the commitment")
        if end.header.nonces[end.seat] != nonce:
            sys.exit(f"{end.header.match_id}: our nonce was not used")
        result = end.ending.result
        outcome = "void" if result.voided else f"rank {result.seats[end.seat].rank}"
        print("ended", end.header.match_id, outcome, flush=True)


def converse(bot: StubBot, stub: PlayServiceStub, token: str) -> bool:
    """One stream. True if the bot should dial again."""
    outbox: queue.SimpleQueue[pb.PlayRequest | None] = queue.SimpleQueue()
    frames = stub.Play(iter(outbox.get, None), metadata=(("authorization", f"Bearer {token}"),))
    try:
        next(frames)  # The server speaks first, with an empty frame, if the token is good.
        outbox.put(pb.PlayRequest(messages=[bot.hello()]))
        for frame in frames:
            replies: list[pb.BotMessage] = []
            for message in frame.messages:
                if message.HasField("goodbye"):
                    return message.goodbye.reason == pb.Goodbye.REASON_RESTARTING
                replies += bot.replies(message)
            if replies:
                outbox.put(pb.PlayRequest(messages=replies))
    except grpc.RpcError as error:
        if error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
            sys.exit(f"error: {error.details()}")
    finally:
        outbox.put(None)
        frames.cancel()
    return True


def main(address: str, ladder: str, matches: str = "1") -> None:
    bot = StubBot(ladder, int(matches))
    options = [
        ("grpc.keepalive_time_ms", 20_000),
        ("grpc.max_reconnect_backoff_ms", 2_000),
        ("grpc.enable_http_proxy", 0),
    ]
    with grpc.insecure_channel(address, options) as channel:
        while converse(bot, PlayServiceStub(channel), os.environ["SIXGUN_TOKEN"]):
            print("dialling again", file=sys.stderr)
            time.sleep(random.uniform(0.2, 1))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or "SIXGUN_TOKEN" not in os.environ:
        sys.exit(__doc__)
    main(*sys.argv[1:])
