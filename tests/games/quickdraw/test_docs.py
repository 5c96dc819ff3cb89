"""The rules page says what the code does."""

from pathlib import Path

from sixgun.cards import show
from sixgun.games import EVERYTHING, quickdraw
from sixgun.games.chance import KeyedChance
from sixgun.games.quickdraw import DICE, GAME, GUNSLINGERS

PAGE = (Path(__file__).parents[3] / "sdk/sixgun/games/quickdraw/rules.md").read_text("utf-8")


def test_the_tables():
    for number, faces in [*enumerate(DICE), *GUNSLINGERS.items()]:
        assert f"| {number} | {show(faces)} |" in PAGE


def test_the_observation_layout():
    for name, size, meaning in GAME.layout():
        short = name.removeprefix("my_").removeprefix("their_")
        assert f"| `{short}` | {size} | {meaning} |" in PAGE
    assert f"{sum(feature.size for feature in GAME.layout())} numbers" in PAGE


def test_every_library_function_is_listed():
    assert all(f"`{name}(" in PAGE for name in quickdraw.__all__ if name.islower())


def test_the_chance_streams_are_drawn_as_described():
    chance = KeyedChance(bytes(32), [bytes(32)] * 2)
    state = GAME.start(GAME.options(), 2, chance, None)
    gunslingers, cards = list(range(1, 13)), [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4]
    chance.stream("gunslingers").shuffle(gunslingers)
    chance.stream("action cards").shuffle(cards)
    for seat, side in enumerate(state.view(EVERYTHING).seats):
        assert [one.number for one in side.reserve] == sorted(gunslingers[3 * seat :][:3])
        assert side.cards == sorted(cards[3 * seat :][:3])

    streams, rolls = {}, 0
    while state.actors:
        seat = state.actors[0]
        state.play(seat, state.default(seat))
        view = state.view(EVERYTHING)
        for number, side in enumerate(view.seats):
            label = f"duel {view.duel} seat {number}"
            if view.duel and label not in streams:
                streams[label] = chance.stream(label), view.elapsed
                rolled = range(9)
            elif view.duel and view.phase == view.PHASE_DUEL and streams[label][1] < view.elapsed:
                streams[label] = streams[label][0], view.elapsed
                rolled = side.last_reroll.dice
            else:
                continue
            luck = streams[label][0]
            assert [side.faces[d] for d in rolled] == [DICE[d][luck.below(6)] for d in rolled]
            rolls += 1
    assert rolls > 30
