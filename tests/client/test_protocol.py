"""The runner against a scripted server: reconnections, withdrawals and broken promises."""

import threading

import grpc
import pytest

from sixgun.client import ServerError
from sixgun.errors import BadBot
from sixgun.games import gunslingers
from sixgun.games.chance import commitment
from sixgun.v1 import errors_pb2
from sixgun.v1 import play_service_pb2 as pb
from tests.client.script import GAME, goodbye, offer, scripted, turn, until, withdrawal

pytestmark = pytest.mark.quick


def recording():
    class Recorder(gunslingers.Bot):
        calls = []  # noqa: RUF012
        gate = threading.Event()

        def act(self, turn):
            type(self).latest = turn
            self.calls.append((turn.id, [event.round_started.round for event in turn.events]))
            self.gate.wait()
            turn.note(f"note {turn.id}")
            return turn.legal[-1]

        def on_end(self, result):
            self.calls.append(("end", [event.round_started.round for event in result.events]))

    Recorder.gate.set()
    return Recorder


async def test_an_answer_is_repeated_after_a_reconnection_without_asking_the_bot_again():
    bot = recording()
    async with scripted(bot, matches=3) as script:
        first = await script.accept_stream()
        await first.begin("a")
        await first.send(turn("a", 1, 7))
        answer = await first.receive()
        assert (answer.action_id, answer.note) == (3, "note 1")
        first.drop()

        second = await script.accept_stream()
        assert (second.hello.live_match_ids, second.hello.match_limit) == (["a"], 2)
        await second.send(second.start("a"), turn("a", 1, 7))
        assert await second.receive() == answer
        await second.send(second.end("a", 8))
        tally = await script.finish(second)
    assert bot.calls == [(1, [7]), ("end", [8])]
    assert (tally.matches, tally.wins, tally.decisions, tally.unverified) == (1, 1, 1, 0)


async def test_an_answer_goes_by_id():
    async with scripted(recording()) as script:
        newer = await script.accept_stream()
        assert newer.hello.ids_only
        await newer.begin("a")
        await newer.send(turn("a", 1))
        answer = await newer.receive()
        assert (answer.action_id, answer.HasField("action")) == (3, False)
        await newer.send(newer.end("a"))
        await script.finish(newer)


async def test_a_turn_that_is_still_being_thought_about_survives_a_reconnection():
    bot = recording()
    bot.gate.clear()
    async with scripted(bot) as script:
        first = await script.accept_stream()
        await first.begin("a")
        await first.send(turn("a", 1))
        await until(lambda: bot.calls)
        await first.send(goodbye(pb.Goodbye.REASON_RESTARTING))

        second = await script.accept_stream()
        again = turn("a", 1)
        again.turn.left_ms = 9_000_000
        await second.send(second.start("a"), again)
        await until(lambda: bot.latest.seconds_left > 8000)
        bot.gate.set()
        assert (await second.receive()).turn_id == 1
    assert bot.calls == [(1, [])]


async def test_events_of_turns_that_the_bot_never_saw_come_with_the_next():
    bot = recording()
    bot.gate.clear()
    async with scripted(bot) as script:
        stream = await script.accept_stream()
        await stream.begin("a")
        await stream.send(turn("a", 1, 1))
        await until(lambda: bot.calls)
        await stream.send(withdrawal("a", 1), turn("a", 2, 2), withdrawal("a", 2), turn("a", 3, 3))
        await until(lambda: bot.latest.seconds_left == 0)
        bot.gate.set()
        assert (await stream.receive()).turn_id == 3
        await stream.send(turn("a", 4, 4), withdrawal("a", 4, timed_out=True), stream.end("a", 5))
        tally = await script.finish(stream)
    assert bot.calls == [(1, [1]), (3, [2, 3]), ("end", [4, 5])]
    assert tally.faults == 1
    assert "Time ran out on turn 4" in script.reporter.troubles[0]


async def test_unknown_messages_and_events_are_skipped():
    bot = recording()
    async with scripted(bot) as script:
        stream = await script.accept_stream()
        await stream.begin("a")
        newer_kind = b"\xfa\x3e\x00"
        asked = turn("a", 1, 1)
        asked.turn.events.add().gunslingers.MergeFromString(newer_kind)
        waiting = pb.ServerMessage(waiting=pb.Waiting(reason=99, detail="for the noon train"))
        for_visitors = pb.ServerMessage(update={})
        await stream.send(pb.ServerMessage.FromString(newer_kind), for_visitors, waiting, asked)
        assert (await stream.receive()).turn_id == 1
    assert bot.calls == [(1, [1])]
    assert script.reporter.notices[-1] == "Waiting: for the noon train"


def other_secret(end):
    end.ending.secret = bytes(32)


def other_commitment(end):
    other_secret(end)
    end.header.commitment = commitment(end.ending.secret)


@pytest.mark.parametrize(
    ("cheat", "complaint"),
    [
        (other_secret, "the secret does not match the commitment"),
        (other_commitment, "differs from the offer in its commitment"),
        (lambda end: end.header.nonces.reverse(), "nonce was not used"),
        (lambda end: end.header.ClearField("nonces"), "nonce was not used"),
        (lambda end: setattr(end.header.options.gunslingers, "rounds", 9), "in its options"),
        (lambda end: setattr(end.header, "rated", True), "in its rated"),
        (lambda end: (setattr(end, "seat", 1), end.header.nonces.reverse()), "seating"),
        (lambda end: setattr(end.header.players[1], "bot", "ringer"), "the one that began"),
    ],
)
async def test_an_ending_that_breaks_the_offer_is_denounced(cheat, complaint):
    async with scripted(recording()) as script:
        stream = await script.accept_stream()
        await stream.begin("a")
        message = stream.end("a")
        cheat(message.end)
        await stream.send(message)
        tally = await script.finish(stream)
    (trouble,) = script.reporter.troubles
    assert "CANNOT BE TRUSTED" in trouble
    assert complaint in trouble
    assert tally.unverified == 1


async def test_a_nonce_is_never_used_twice_and_a_lapse_gives_its_match_back():
    async with scripted(recording(), matches=1) as script:
        stream = await script.accept_stream()
        await stream.send(offer("a"))
        first = await stream.receive()
        await stream.send(pb.ServerMessage(lapse=pb.Lapse(match_id="a")), offer("a"))
        assert (await stream.receive()).nonce != first.nonce
        stream.drop()
        stream = await script.accept_stream()
        assert (stream.hello.live_match_ids, stream.hello.match_limit) == (["a"], 0)
        lapse = pb.ServerMessage(lapse=pb.Lapse(match_id="a"))
        await stream.send(lapse, goodbye(pb.Goodbye.REASON_FINISHED))
        stream = await script.accept_stream()
        assert (stream.hello.live_match_ids, stream.hello.match_limit) == ([], 1)


async def test_a_refused_answer_is_reported_and_followed_by_failed():
    async with scripted(recording()) as script:
        stream = await script.accept_stream()
        await stream.begin("a")
        await stream.send(turn("a", 1))
        await stream.receive()
        refusal = pb.Refusal(match_id="a", turn_id=1, reason="REASON_ILLEGAL", detail="no such")
        await stream.send(pb.ServerMessage(refusal=refusal))
        assert await stream.receive() == pb.Answer(match_id="a", turn_id=1, failed=True)
    assert "no such" in script.reporter.troubles[0]


async def test_a_leaving_bot_comes_back_only_for_its_live_matches():
    async with scripted(recording(), concurrency=4) as script:
        stream = await script.accept_stream()
        await stream.begin("a")
        script.leave.set()
        assert isinstance(await stream.receive(), pb.Leave)
        stream.drop()
        stream = await script.accept_stream()
        assert stream.hello.concurrency == 0
        await stream.send(stream.end("a"))
        assert (await script.finish(stream)).matches == 1


async def test_a_replaced_bot_stops_even_in_the_middle_of_a_turn():
    bot = recording()
    bot.gate.clear()
    async with scripted(bot) as script:
        stream = await script.accept_stream()
        await stream.begin("a")
        await stream.send(turn("a", 1))
        await until(lambda: bot.calls)
        await stream.send(goodbye(pb.Goodbye.REASON_REPLACED))
        assert (await script.playing).replaced
        assert script.streams.empty()
    bot.gate.set()


async def test_a_revoked_token_ends_play():
    async with scripted(recording(), patient=True) as script:
        stream = await script.accept_stream()
        stream.drop(grpc.StatusCode.UNAUTHENTICATED, "ERROR_REASON_BAD_TOKEN")
        with pytest.raises(ServerError, match="dropped by the script") as caught:
            await script.playing
    assert caught.value.reason == errors_pb2.ERROR_REASON_BAD_TOKEN


@pytest.mark.parametrize("patient", [False, True])
async def test_only_a_patient_bot_waits_for_an_unhosted_ladder(patient):
    async with scripted(recording(), patient=patient) as script:
        stream = await script.streams.get()
        await stream.receive()
        stream.drop()
        if patient:
            await script.finish(await script.accept_stream())
        else:
            with pytest.raises(ServerError, match="dropped"):
                await script.playing


async def test_the_wrong_game_is_an_error():
    async with scripted(recording()) as script:
        await script.accept_stream(game="outlaws")
        with pytest.raises(BadBot, match="plays outlaws, not gunslingers"):
            await script.playing


async def test_long_notes_are_spread_over_frames():
    class Wordy(gunslingers.Bot):
        @classmethod
        async def act_batch(cls, turns):
            for each in turns:
                each.note("\N{FACE WITH COWBOY HAT}" * 5000)
            return [each.default for each in turns]

    ids = [f"m{number}" for number in range(300)]
    async with scripted(Wordy, concurrency=300) as script:
        stream = await script.accept_stream()
        await stream.begin(*ids)
        await stream.send(*(turn(each, 1) for each in ids))
        answered = 0
        while answered < len(ids):
            frame = await stream.context.read()
            assert frame.ByteSize() < 64 << 10
            assert {len(message.answer.note) for message in frame.messages} == {1000}
            answered += len(frame.messages)


async def test_actions_that_are_newer_than_the_sdk_are_never_offered_to_the_bot():
    bot = recording()
    async with scripted(bot) as script:
        stream = await script.accept_stream()
        await stream.begin("a")
        asked = turn("a", 1)
        asked.turn.legal_ids[:] = [5000, 1, 2, GAME.action_count]
        asked.turn.default_id = 5000
        await stream.send(asked)
        assert (await stream.receive()).action_id == 2
        assert (list(bot.latest.moves), bot.latest.default) == ([1, 2], GAME.action(1))
        asked.turn.turn_id, asked.turn.legal_ids[:] = 2, [5000]
        await stream.send(asked)
        assert await stream.receive() == pb.Answer(match_id="a", turn_id=2, failed=True)
    assert len(bot.calls) == 1
    assert "upgrade" in script.reporter.troubles[0]


async def test_an_unrated_bot_accepts_no_rated_offer():
    async with scripted(recording(), unrated=True) as script:
        stream = await script.accept_stream(unrated=True)
        assert stream.hello.unrated
        rated = offer("rated")
        rated.offer.rated = True
        await stream.send(rated, offer("friendly"))
        assert (await stream.receive()).match_id == "friendly"
