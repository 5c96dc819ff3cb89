"""A bot's mistakes with sampled worlds are named."""

from random import Random

import pytest

from sixgun.cards import parse
from sixgun.errors import BadSetup, IllegalAction
from sixgun.games import NAMES, get, outlaws, quickdraw
from sixgun.games.chance import KeyedChance


def table(name, moves=0):
    game = get(name)
    state = game.start(game.options(), 2, KeyedChance(b"guess", []), None)
    for _ in range(moves):
        state.play(state.actors[0], state.default(state.actors[0]))
    return state


def refused(name, guess, words):
    with pytest.raises(BadSetup, match=words):
        get(name).sample(guess, Random(0))


def test_a_gunslingers_card_cannot_be_in_two_hands():
    guess = table("gunslingers").view(0)
    guess.seats[1].hand[0] = guess.seats[0].hand[0]
    refused("gunslingers", guess, "in two places")


def test_a_gunslingers_table_cannot_hold_more_than_the_deck():
    guess = table("gunslingers").view(0)
    guess.seats[1].hand.extend([0] * 40)
    refused("gunslingers", guess, "more cards than the deck")


def test_an_outlaws_card_is_of_the_deck_and_in_one_hand():
    guess = table("outlaws", 4).view(0)
    guess.seats[1].cards[0] = guess.seats[0].cards[0]
    refused("outlaws", guess, "in two places")
    guess.seats[1].cards[0] = parse("2c")[0]
    refused("outlaws", guess, "2♣ is not in the poker deck")


def test_speeds_are_those_of_the_gang():
    guess = table("outlaws", 4).view(0)
    guess.seats[1].outlaws[0].speed = 6
    refused("outlaws", guess, "gives seat 1 1 of speed 6, and that gang's speeds are 2 2 3 4 4")
    guess.seats[1].outlaws[0].speed = guess.seats[1].outlaws[1].speed = 3
    refused("outlaws", guess, "gives seat 1 2 of speed 3")


def test_reward_cards_are_those_that_can_be_left():
    guess = table("outlaws", 4).view(0)
    for outlaw in guess.seats[1].outlaws:
        outlaw.has_reward, outlaw.reward = True, outlaws.View.REWARD_DEAD_EYE
    refused("outlaws", guess, "3 of REWARD_DEAD_EYE, and the deck 2")
    guess.seats[1].outlaws[0].reward = outlaws.View.REWARD_PARDON
    guess.seats[1].outlaws[0].reward_among.append(outlaws.View.REWARD_BANK_JOB)
    refused("outlaws", guess, "reward_among rules that out")


def test_quick_draw_has_one_of_each_gunslinger_and_three_of_each_card():
    guess = table("quickdraw").view(0)
    guess.seats[1].reserve[0].number = guess.seats[0].reserve[0].number
    refused("quickdraw", guess, "gunslinger .* in two places")
    guess.seats[1].reserve[0].number = 13
    refused("quickdraw", guess, "no gunslinger 13")
    guess.seats[1].reserve[0].number = 0
    guess.seats[0].cards[:] = guess.seats[1].cards[:] = [quickdraw.DUCK] * 3
    refused("quickdraw", guess, "6 of ACTION_CARD_DUCK, and the deck 3")


@pytest.mark.parametrize("name", NAMES)
def test_playing_an_action_in_place_of_its_id_says_so(name):
    world = get(name).sample(table(name).view(0), Random(0))
    with pytest.raises(IllegalAction, match=r"id, not an action: use GAME\.action_id"):
        world.play(0, get(name).action(world.default(0)))
