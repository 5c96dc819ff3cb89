"""A bot on the bare protocol that misbehaves at random, and remembers all that it is told."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import cycle

import grpc

from sixgun import games
from sixgun.v1.play_service_pb2 import Goodbye, PlayRequest, PlayResponse

FAILED = -1
"""Among the moves sent, an answer that reported a failure."""

_MISCHIEF = {
    "duplicate answers": 0.04,
    "stale answers": 0.04,
    "illegal answers": 0.04,
    "senseless answers": 0.02,
    "failed answers": 0.02,
    "ignored turns": 0.004,
    "resignations": 0.004,
    "malformed frames": 0.004,
}
_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
_ENDINGS = {"UNAVAILABLE", "CANCELLED"}


class Witness:
    def __init__(self, name, token, addresses, ladder, game, rng, mischief=_MISCHIEF):
        """It dials the next of `addresses` each time, as behind a load balancer."""
        self.name, self.ladder = name, ladder
        self.heard = []
        self.sent = defaultdict(set)
        """By match and turn, the legal moves that it answered with."""
        self.nonces = {}
        self.deeds = Counter()
        self.surprises = []
        self.concurrency = 2
        self._token, self._game, self._rng = token, games.get(game), rng
        self._addresses = cycle(addresses)
        self._mischief = mischief
        self._actions = list(self._game.all_actions())
        self.live, self._forgotten = set(), set()
        self._leaving = self._malformed = False
        self._stream = None

    async def play(self):
        """Until it has left, and has heard how each of its matches ended."""
        while True:
            self._stream = asyncio.create_task(self._play_one_stream())
            try:
                await asyncio.wait([self._stream])
            finally:
                self._stream.cancel()
            if not self._stream.cancelled() and self._stream.result():
                return
            await asyncio.sleep(self._rng.uniform(0.1, 0.5))

    def kill(self):
        """It comes back with no idea of which matches it was playing."""
        self._forgotten |= self.live
        self.live = set()
        self._stream.cancel()

    def leave(self):
        self._leaving, self._mischief = True, {}
        self.live |= self._forgotten
        self._stream.cancel()

    async def _play_one_stream(self):
        hello = {"ladder": self.ladder, "version": "1", "concurrency": self.concurrency}
        hello |= {"live_match_ids": self.live, "match_limit": 0 if self._leaving else None}
        self._malformed = False
        async with grpc.aio.insecure_channel(next(self._addresses), _OPTIONS) as channel:
            call = channel.stream_stream("/sixgun.v1.PlayService/Play")(
                metadata=[("authorization", f"Bearer {self._token}")]
            )
            reply = _frame(hello=hello)
            try:
                while (data := await call.read()) is not grpc.aio.EOF:
                    messages = PlayResponse.FromString(data).messages
                    self.heard += messages
                    reply += b"".join([self._heed(message) for message in messages])
                    if any(each.goodbye.reason == Goodbye.REASON_FINISHED for each in messages):
                        return True
                    if reply:
                        await asyncio.sleep(self._rng.uniform(0, 0.02))
                        # The next read says why a write has failed.
                        with suppress(grpc.RpcError, asyncio.InvalidStateError):
                            await call.write(reply)
                    reply = b""
            except grpc.aio.AioRpcError as error:
                deserved = self._malformed and error.code() == grpc.StatusCode.INVALID_ARGUMENT
                # gRPC reports a write that races the end of its connection as INTERNAL.
                raced = "Internal error from Core" in error.details()
                if not (deserved or raced or error.code().name in _ENDINGS):
                    self.surprises.append(f"{error.code().name}: {error.details()}")
        return False

    def _heed(self, message):
        match message.WhichOneof("kind"):
            case "offer":
                match_id = message.offer.match_id
                self.live.add(match_id)
                self.nonces[match_id] = self._rng.randbytes(32)
                accept = _frame(accept={"match_id": match_id, "nonce": self.nonces[match_id]})
                return accept * self._rng.choice([1, 1, 2])
            case "start":
                self.live.add(message.start.header.match_id)
            case "turn":
                return self._answer(message.turn)
            case "lapse" | "end":
                match_id = message.lapse.match_id or message.end.header.match_id
                self.live.discard(match_id)
                self._forgotten.discard(match_id)
        return b""

    def _answer(self, turn):
        rng = self._rng
        deeds = [deed for deed, chance in self._mischief.items() if rng.random() < chance]
        deed = deeds[0] if deeds else None
        self.deeds.update(deeds[:1])

        def answer(move, **fields):
            cited = {"match_id": turn.match_id, "turn_id": turn.turn_id}
            action = {self._game.name: self._actions[move]}
            return _frame(answer=cited | {"action": action} | fields)

        # A turn that is asked again gets a fresh choice, so a move that a crash took back shows.
        move = FAILED if deed == "failed answers" else rng.choice(turn.legal_ids)
        if deed == "ignored turns":
            return b""
        if deed == "resignations":
            return _frame(resign={"match_id": turn.match_id})
        if deed == "malformed frames":
            self._malformed = True
            return b"\xff" * 11 + rng.randbytes(rng.randrange(200))
        self.sent[turn.match_id, turn.turn_id].add(move)
        proper = answer(move, failed=move == FAILED, note=rng.choice(["", "", "hmm \0 ♠"]))
        match deed:
            case "duplicate answers":
                return proper * 2
            case "stale answers":
                return answer(move, turn_id=rng.choice([0, turn.turn_id - 1, 1 << 31])) + proper
            case "illegal answers":
                illegal = set(range(len(self._actions))) - set(turn.legal_ids)
                return answer(rng.choice(sorted(illegal))) + proper
            case "senseless answers":
                flaw = rng.choice([{"action": {}}, {"match_id": "\0"}, {"note": "x" * 1001}])
                return answer(move, **flaw) + _frame() + proper
        return proper


def _frame(**kind):
    """Frames that are joined end to end are one frame."""
    return PlayRequest(messages=[kind]).SerializeToString()
