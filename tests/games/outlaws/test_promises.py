"""What the rules page promises for good: ids, chance streams and the observation."""

import hashlib
from pathlib import Path

from sixgun.games import EVERYTHING, outlaws
from sixgun.games.chance import KeyedChance
from sixgun.games.outlaws import GAME, Action
from tests.games.outlaws.scene import Scene

PAGE = Path(__file__).parents[3] / "sdk/sixgun/games/outlaws/rules.md"


def test_action_ids_never_change():
    spellings = b"\n".join(GAME.action(move).SerializeToString() for move in range(90))
    assert hashlib.sha256(spellings).hexdigest()[:16] == "f11da9218ddf4d1a"


def test_luck_comes_from_the_documented_streams():
    chance = KeyedChance(b"secret", [b"nonce"])

    def shuffled(label, items):
        items = sorted(items)
        chance.stream(label).shuffle(items)
        return items

    state = GAME.start(GAME.options(), 2, chance, None)

    def play(**action):
        state.play(state.actors[0], GAME.action_id(Action(**action)))
        return state.view(EVERYTHING)

    play(pick_gang={"gang": 4})
    view = play(pick_gang={"gang": 0})
    assert [o.speed for o in view.seats[1].outlaws] == shuffled("gang/1", outlaws.GANGS[0])[:3]

    play(pick_outlaw={})
    view = play(pick_outlaw={})
    deck = shuffled("poker/1", outlaws.POKER_DECK)
    assert view.shared == deck[-1]
    assert [set(seat.cards) for seat in view.seats] == [set(deck[-3:-1]), set(deck[-5:-3])]

    play(call={})
    play(call={})
    rewards = [card for card, count in outlaws.REWARD_COUNTS.items() for _ in range(count)]
    assert play(buy={"outlaw": 2}).seats[1].outlaws[2].reward == shuffled("rewards/0", rewards)[-1]

    play(decline={})
    play(hold_up={"outlaw": 0, "rival_seat": 1, "rival_outlaw": 0})
    fought = state.copy()
    assert play(cower={}).seats[0].outlaws[0].wanted == shuffled("wanted/0", range(1, 11))[-1:]

    state = fought
    duel = play(fight={}).duel
    for side, label in ((duel.attacker, "holdup/1/0"), (duel.defender, "holdup/1/1")):
        die = chance.stream(label)
        assert side.rolls and side.rolls == [1 + die.below(6) for _ in side.rolls]


def test_the_page_lists_the_observation_and_every_library_function():
    page = PAGE.read_text(encoding="utf-8")
    rows = [f"| `{name}` | {size} | {meaning} |" for name, size, meaning in GAME.layout()]
    assert "\n".join(rows) in page
    assert f"{sum(feature.size for feature in GAME.layout())} numbers" in page
    assert all(f"`{name}(" in page for name in outlaws.__all__ if name.islower())


def test_an_observation_starts_from_the_viewers_seat():
    scene = Scene(3)
    scene.give((2, 1), "Steady Hand")
    scene.want((0, 2), "red Ten")
    scene.hold_up((0, 2), (2, 1))
    numbers, seen = GAME.encode(scene.view(2)), {}
    for name, size, _ in GAME.layout():
        seen[name] = {at: number for at, number in enumerate(numbers[:size]) if number}
        del numbers[:size]
    assert (seen["seat"], seen["dealer"], seen["in"]) == ({2: 1}, {1: 1}, {0: 1, 1: 1, 2: 1})
    assert (seen["attacker"], seen["defender"]) == ({5: 1}, {1: 1})
    assert (seen["own_rewards"], seen["wanted"]) == ({8: 1}, {51: 1})
    assert (seen["shared"], seen["cards"]) == ({19: 1}, {3: 1, 14: 1})
    assert [seen["speed"].get(at, 0) for at in range(6)] == [1, 0, 0, 0, 0, 0]
    assert [seen["speed"].get(at, 0) for at in range(18, 24)] == [0.2] * 5 + [0]


def test_a_view_reads_as_the_table():
    scene = Scene()
    scene.give((0, 1), "Pardon")
    scene.give((1, 1), "Dead Eye")
    scene.want((0, 1), "red King")
    scene.skip_to("bet")
    scene.play(1, "raise to $20")
    assert str(scene.view(0)).splitlines() == [
        "Round 1 of 100: seat 0 bets. Bank $900.",
        "Shared card A♠, pot $40, stake $20.",
        "Seat 0 (you): gang 0 (1 2 3 4 5), $290, dealer, K♣ 10♦",
        "  outlaw 0: speed 1, $90, playing",
        "  outlaw 1: speed 2, $100, Pardon, wanted (red King)",
        "  outlaw 2: speed 3, $100",
        "Seat 1: gang 1 (2 2 3 4 4), $270, ?? ??, bet $20",
        "  outlaw 0: speed ?, $70, playing",
        "  outlaw 1: speed ?, $100, a reward card",
        "  outlaw 2: speed ?, $100",
    ]
