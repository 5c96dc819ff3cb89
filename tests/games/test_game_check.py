"""`sixgun game check` passes the starter, and catches each fault that is written into it."""

import json
import subprocess
import sys

import pytest

from sixgun.conformance import Setup, check_game
from tests import plugins

DEALT = "story.tell(Event(dealt=Event.Dealt(seat=seat)), {seat: private})"
SEEN = "seen = viewer in (seat, EVERYTHING) or self.moves in SHOWDOWNS"
SHUFFLE = 'chance.stream("deck").shuffle(deck)'
LEGAL = "    def legal("
SHOWDOWN = "            if self.moves in SHOWDOWNS:\n"
FAULTS = {
    "a view shows both cards": (SEEN, "seen = True", "no view leaks"),
    "a spectator sees the cards": (SEEN, f"{SEEN} or viewer == -1", "no view leaks"),
    "a fold shows the cards": (SEEN, f"{SEEN} or not self.actors", "no view leaks"),
    "the moves tell the other card": (
        "return (PASS, BET) if",
        "return (PASS, BET)[:: 1 if self.cards[1 - seat] == 3 else -1] if",
        "no view leaks",
    ),
    "the deal is public": (DEALT, "story.tell(private)", "no event leaks"),
    "both seats are told a card": (
        "{seat: private}",
        "{0: private, 1: private}",
        "no event leaks",
    ),
    "a fold tells the cards": (SHOWDOWN, "            if not self.actors:\n", "no event leaks"),
    "global randomness": (SHUFFLE, "__import__('random').shuffle(deck)", "all luck comes"),
    "a generator of its own": (SHUFFLE, "Random().shuffle(deck)", "all luck comes"),
    "a shallow copy": (
        LEGAL,
        f"    def copy(self):\n        return Table(self.cards, self.moves, None)\n\n{LEGAL}",
        "a copy is independent",
    ),
    "a copy that tells": (
        LEGAL,
        "    def copy(self):\n"
        f"        return Table(self.cards, self.moves[:], self.story)\n\n{LEGAL}",
        "a copy is independent",
    ),
    "no end": ("() if self.moves in FOLDS + SHOWDOWNS else ", "", "every match ends"),
    "no end if nobody bets": (
        "self.moves in FOLDS + SHOWDOWNS",
        "self.moves[-1:] == [BET]",
        "every match ends",
    ),
    "a sample forgets the bets": (
        "[BET if bet else PASS for bet in view.bets]",
        "[]",
        "a sample agrees",
    ),
    "an encoding is too short": ("(6 - len(moves))", "(5 - len(moves))", "an encoding fits"),
    "the rules raise": ("self.moves.append(move)", "1 / 0", "every match ends"),
}


@pytest.fixture
def edited(kuhn, install_game):
    def install(old, new):
        source = kuhn.file("__init__.py").read_text().replace('"kuhn"', '"edited"')
        assert old in source
        return install_game("edited", source.replace(old, new).replace(" .kuhn_", " kuhn.kuhn_"))

    return install


def check(name):
    command = [sys.executable, "-c", "from sixgun.cli import main; main()", "game", "check"]
    return subprocess.run([*command, name, "--json"], capture_output=True, text=True)


@pytest.mark.parametrize("fault", FAULTS)
def test_it_catches(edited, fault):
    old, new, caught_by = FAULTS[fault]
    first = next(outcome for outcome in check_game(edited(old, new)) if outcome.problem)
    assert first.check.startswith(caught_by), first


def test_it_catches_an_order_that_differs_between_processes(edited):
    game = edited("deck = list(DECK)", "deck = [int(card) for card in set('123')]")
    # The other process has one chance in six of sorting the deck alike.
    problems = (o.problem for _ in range(12) for o in check_game(game, [Setup(game, 2, effort=40)]))
    assert "another process" in next(filter(None, problems))


SEALED = """
from kuhn import Action, Event, Rules, Table, View

class Sealed(Table):
    def pass_the_turn(self):
        self.actors = tuple({0, 1} - {seat for seat, _ in self.moves})

    def _apply(self, seat, move):
        self.moves.append((seat, move))
        self.pass_the_turn()
        if self.story:
            self.story.tell(Event(moved=Event.Moved(seat=seat, bet=TOLD and bool(move))))

    def view(self, viewer):
        bets = [bool(move) for seat, move in self.moves if seat == viewer or not self.actors]
        return View(seat=viewer if viewer >= 0 else None, bets=bets)

    def scores(self):
        return [0, 0]

class Bids(Rules):
    name = "sealed"

    def start(self, options, seats, chance, story):
        return Sealed([], [], story)

GAME = Bids()
"""


@pytest.mark.parametrize("told", [False, True])
def test_it_catches_an_event_that_tells_a_sealed_move(kuhn, install_game, told):
    game = install_game("sealed", f"TOLD = {told}\n{SEALED}")
    (outcome,) = [each for each in check_game(game) if each.check.startswith("no event leaks")]
    assert ("has yet to move" in outcome.problem) if told else not outcome.problem


def test_the_starter_passes_every_check(kuhn):
    done = check("kuhn")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"]) == (0, True)
    assert not any(each["skipped"] for each in report["checks"])


def test_a_failure_shows_the_leak_and_sets_the_exit_status(edited):
    edited(SEEN, "seen = True")
    done = check("edited")
    assert done.returncode == 1
    assert "FAIL  no view leaks" in done.stderr
    assert "CARD_" in done.stderr


def test_a_game_without_the_optional_parts_passes(kuhn, install_game):
    outcomes = list(check_game(install_game("bare", plugins.BARE)))
    assert not any(outcome.problem for outcome in outcomes)
    assert [outcome.skipped for outcome in outcomes if outcome.skipped] == [
        "the game has no sample",
        "the game has no layout or encode",
    ]
