"""Runs `sixgun game check` on a built-in game, and stricter checks that know its secrets:

class TestMyGame(Conformance):
    subject = Subject(GAME, [(2, {}), (3, {"rounds": 2})], check, scramble)
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from random import Random

import pytest

from sixgun.conformance import Setup, check_game
from sixgun.errors import IllegalAction
from sixgun.games import EVERYTHING, PUBLIC, AnyGame
from sixgun.games.chance import KeyedChance
from sixgun.games.story import Story
from sixgun.lab import play
from sixgun_bots.uniform import Uniform

LONGEST_MATCH = 100_000


@dataclass
class Subject:
    game: AnyGame
    setups: list[tuple[int, dict]]
    """Seat counts with options."""
    check: Callable
    """check(state) asserts that nothing has appeared or vanished."""
    scramble: Callable
    """scramble(state, viewer, rng) changes in place all that a seat, or PUBLIC, cannot know."""
    reveals: Callable = lambda event: False
    """Whether an event rightly shows a secret that has left the view by the end of the move."""
    positions: int = 120
    """How many positions each setup is examined at."""


def tables(subject, seats, options, count):
    """Positions from seeded random matches, each with the move that comes next.

    Long matches are sampled thinly, so that their late positions are reached too.
    """
    game, seed = subject.game, 0
    while True:
        rng, story = Random(seed), Story()
        state = game.start(game.options(options), seats, KeyedChance(b"%d" % seed, []), story)
        played = 0
        while state.actors:
            story.events.clear()
            story.withdrawn.clear()
            seat = rng.choice(state.actors)
            move = rng.choice(state.legal(seat))
            if rng.random() < 1 / (1 + played / 15):
                yield state, story, seat, move
                count -= 1
                if count == 0:
                    return
            state.play(seat, move)
            played += 1
        seed += 1


def sent_to(state, viewer):
    """All that the referee sends a viewer about a position."""
    view = state.view(viewer).SerializeToString()
    if viewer not in state.actors:
        return view, None, None
    return view, list(state.legal(viewer)), state.default(viewer)


def check_secrecy(subject, seats, options):
    rng = Random(1)
    changed = 0
    for state, story, seat, move in tables(subject, seats, options, subject.positions):
        for viewer in {seat, rng.randrange(PUBLIC, seats)}:
            real, real_story = deepcopy((state, story))
            twin, twin_story = deepcopy((state, story))
            subject.scramble(twin, viewer, rng)
            subject.check(twin)
            changed += twin.view(EVERYTHING) != real.view(EVERYTHING)
            assert sent_to(twin, viewer) == sent_to(real, viewer), "a position leaks"
            if move not in twin.legal(seat):
                continue
            real.play(seat, move)
            twin.play(seat, move)
            # A move may reveal a secret, but then an event tells it and the view remembers it.
            told = [[t.seen_by(viewer) for t in s.events] for s in (real_story, twin_story)]
            if told[0] == told[1]:
                assert sent_to(twin, viewer) == sent_to(real, viewer), "a question leaks"
                assert (viewer in real_story.withdrawn) == (viewer in twin_story.withdrawn)
            elif not any(map(subject.reveals, told[0] + told[1])):
                assert twin.view(viewer) != real.view(viewer), "an event leaks"
    assert changed, "scramble changes nothing"


class Conformance:
    subject: Subject

    def pytest_generate_tests(self, metafunc):
        if "seats" in metafunc.fixturenames:
            setups = self.subject.setups
            metafunc.parametrize(("seats", "options"), setups, ids=[f"{s}{o}" for s, o in setups])

    def tables(self, seats, options):
        return tables(self.subject, seats, options, self.subject.positions)

    def test_every_seat_count_is_covered(self):
        assert {seats for seats, _ in self.subject.setups} == set(self.subject.game.seats)

    def test_it_passes_the_installed_suite(self, seats, options):
        game = self.subject.game
        outcomes = check_game(game, [Setup(game, seats, options, effort=8)])
        assert not [outcome for outcome in outcomes if outcome.problem or outcome.skipped]

    def test_play_ends_and_nothing_appears_or_vanishes(self, seats, options):
        game = self.subject.game
        for seed in range(3):
            rng = Random(seed)
            state = game.start(game.options(options), seats, KeyedChance(b"%d" % seed, []), None)
            for _ in range(LONGEST_MATCH):
                self.subject.check(state)
                if not state.rollout(rng, 1):
                    break
            assert state.actors == ()
            assert not any(state.legal(seat) for seat in range(seats))
            assert len(state.ranks()) == len(state.scores()) == seats
            assert min(state.ranks()) == 1

    def test_listed_actions_are_accepted_and_others_refused(self, seats, options):
        game, rng = self.subject.game, Random(2)
        for state, _, seat, _ in self.tables(seats, options):
            before = state.view(EVERYTHING)
            legal = list(state.legal(seat))
            assert len(set(legal)) == len(legal)
            assert state.default(seat) in legal
            for move in rng.sample(legal, min(len(legal), 30)):
                after = state.copy()
                after.play(seat, move)
                self.subject.check(after)
            for move in {-1, game.action_count, *rng.sample(range(game.action_count), 10)}:
                if move not in legal:
                    with pytest.raises(IllegalAction):
                        state.play(seat, move)
            for idle in set(range(seats)) - set(state.actors):
                with pytest.raises(IllegalAction):
                    state.play(idle, legal[0])
            assert state.view(EVERYTHING) == before

    def test_a_seed_gives_the_same_log(self, seats, options):
        game = self.subject.game
        log = play(game, [Uniform] * seats, seed=3, options=options).log
        assert play(game, [Uniform] * seats, seed=3, options=options).log.data == log.data

    def test_what_a_viewer_cannot_know_changes_nothing_it_is_sent(self, seats, options):
        check_secrecy(self.subject, seats, options)

    def test_a_sample_has_the_same_view_and_other_secrets(self, seats, options):
        game, rng = self.subject.game, Random(4)
        differed = 0
        for state, _, seat, _ in self.tables(seats, options):
            for viewer in {seat, rng.randrange(seats)}:
                world = game.sample(state.view(viewer), rng)
                self.subject.check(world)
                assert sent_to(world, viewer) == sent_to(state, viewer)
                differed += world.view(EVERYTHING) != state.view(EVERYTHING)
                world.rollout(rng, 40)
                self.subject.check(world)
        assert differed

    def test_everything_can_be_read_and_encoded(self, seats, options):
        game = self.subject.game
        size = sum(feature.size for feature in game.layout())
        for state, story, seat, move in self.tables(seats, options):
            numbers = game.encode(state.view(seat))
            assert len(numbers) == size
            assert 0 <= min(numbers) <= max(numbers) <= 1
            after, after_story = deepcopy((state, story))
            after.play(seat, move)
            for viewer in (seat, PUBLIC, EVERYTHING):
                assert str(after.view(viewer))
                assert all(str(told.seen_by(viewer)) for told in after_story.events)
