"""What authors really do: notebooks, forgotten decorators, odd file names."""

import asyncio
import os
from pathlib import Path

import pytest

import sixgun
from sixgun import client, lab
from sixgun.errors import BadBot, BadSetup
from sixgun.games import gunslingers
from sixgun.match import parse_clock
from sixgun.runtime.inline import explain


def play(bot, **keywords):
    return lab.play("gunslingers", [bot, "random"], seed=0, on_fault=lambda _: None, **keywords)


def in_a_notebook(call):
    async def cell():
        return call()

    return asyncio.run(cell())


def plainly(call):
    return call()


anywhere = pytest.mark.parametrize("run", [plainly, in_a_notebook])


class Patient(gunslingers.Bot):
    @classmethod
    async def setup(cls):
        cls.loop = asyncio.get_running_loop()

    async def act(self, turn):
        await asyncio.sleep(0)
        assert asyncio.get_running_loop() is self.loop
        return turn.rng.choice(turn.legal)


def test_an_async_bot_plays_the_same_match_in_a_notebook():
    played = in_a_notebook(lambda: play(Patient))
    assert not played.faults
    assert played.log.data == play(Patient).log.data


@anywhere
def test_the_clock_stops_an_async_bot_that_waits_for_ever(run):
    class Stuck(gunslingers.Bot):
        async def act(self, turn):
            await asyncio.Event().wait()

    played = run(lambda: play(Stuck, clock=parse_clock("0.2+0")))
    assert {fault.kind for fault in played.faults if fault.seat == 0} == {"timeout"}


@anywhere
def test_an_async_bots_traceback_starts_in_its_own_code(run):
    class Clumsy(gunslingers.Bot):
        async def act(self, turn):
            raise KeyError("oops")

    assert __file__ in run(lambda: play(Clumsy)).faults[0].message.splitlines()[1]


@anywhere
def test_a_cancelled_hook_costs_only_its_turn(run):
    class Cancelled(gunslingers.Bot):
        async def act(self, turn):
            if turn.id == 1:
                raise asyncio.CancelledError
            return turn.default

    (fault,) = run(lambda: play(Cancelled)).faults
    assert fault.turn_id == 1
    assert "cancelled" in fault.message


def test_connect_in_a_notebook_names_its_async_form():
    with pytest.raises(BadSetup, match="await play_online"):
        in_a_notebook(lambda: client.connect("random", ladder="duel", server="not an address"))


def test_a_package_installed_beside_ours_keeps_its_frames():
    beside = str(Path(sixgun.__file__).parents[1] / "sixgun_bots" / "mine.py")
    with pytest.raises(ZeroDivisionError) as caught:
        exec(compile("1 / 0", beside, "exec"))
    assert beside in explain(caught.value.with_traceback(caught.tb.tb_next))


@pytest.mark.parametrize("hook", ["setup", "act_batch"])
def test_a_class_hook_without_its_decorator_is_refused(hook):
    bot = type("Forgetful", (Patient,), {hook: lambda self, *turns: None})
    with pytest.raises(BadBot, match=f"Forgetful.{hook} .* @classmethod"):
        play(bot)


@pytest.mark.parametrize(("answer", "hint"), [(None, "`return` missing"), (3, "turn.action(id)")])
def test_the_usual_wrong_answers_get_a_hint(answer, hint):
    bot = type("Wrong", (gunslingers.Bot,), {"act": lambda self, turn: answer})
    assert hint in play(bot).faults[0].message


def test_a_bot_whose_file_name_is_not_utf8_plays():
    log = play("random", names=[os.fsdecode(b"caf\xe9.py"), "random"]).log
    log.verify()
    assert log.header.players[0].bot.startswith("caf")


def test_an_option_may_be_typed_as_its_limit_is_shown():
    assert gunslingers.GAME.options({"rounds": "1,000"}).rounds == 1000
    with pytest.raises(BadSetup, match="whole number"):
        gunslingers.GAME.options({"rounds": "1,5"})


def test_an_async_class_is_measured_in_a_notebook_after_it_has_played_there():
    def cell():
        play(Patient)
        return lab.arena("gunslingers", [Patient, "random"], matches=4, seed=1, on_fault=id)

    assert in_a_notebook(cell).faults == []
