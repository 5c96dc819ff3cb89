"""What each built-in game's table must show: on a phone, and in its result."""

import pytest
from playwright.sync_api import expect

from sixgun import viewer
from sixgun.games import EVERYTHING, outlaws, quickdraw
from sixgun.poker import best_hand
from tests.viewer.pages import match_log, open_table, take_seat

# Whether each thing is whole on the screen, with nothing such as the buttons over its corners.
IN_SIGHT = """nodes => nodes.length > 0 && nodes.every(node => {
    const box = node.getBoundingClientRect(), x = (box.left + box.right) / 2;
    return [box.top + 2, box.bottom - 2].every(y => node.contains(document.elementFromPoint(x, y)));
})"""


def expect_in_sight(page, selector):
    page.wait_for_function(
        f"selector => ({IN_SIGHT})([...document.querySelectorAll(selector)])",
        arg=selector,
        timeout=20_000,
    )


@pytest.mark.parametrize("seats", [2, 4, 5])
def test_a_bet_on_a_phone_shows_the_shared_card_the_pot_and_your_cards(page, seats):
    page.set_viewport_size({"width": 390, "height": 720})
    row = "3 $100 Up the Sleeve wanted red Ace, ? $100 Dead Eye, ? $100 wanted black 10"
    rivals = ["? $100, ? $100, ? $50"] * (seats - 1)
    take_seat(page, outlaws.position("bet", row=row, rivals=rivals, stake=10))
    for selector in ('[data-spot="shared"]', ".kitty .chips", ".own .card"):
        expect_in_sight(page, selector)


@pytest.mark.parametrize("asked", ["lock", "move"])
def test_choosing_dice_on_a_short_phone_shows_the_target(page, asked):
    page.set_viewport_size({"width": 375, "height": 553})
    cards = ["Head Start", "Butterfingers", "Fan the Hammer"]
    take_seat(page, quickdraw.position(asked, dice="[As] Ks", rival_dice="[Ac]", cards=cards))
    for _ in range(2):
        expect_in_sight(page, ".standoff .card")
        expect_in_sight(page, ".own .tray .die")
        page.locator(".own .die:is(.legal, .chosen)").first.click()


class Checker(outlaws.Bot):
    def act(self, turn):
        return turn.default


def cause_of(page, log):
    view = list(log.moments())[-1].view(EVERYTHING)
    open_table(page, log.game.name)
    page.evaluate(
        """([match, update]) =>
            Sixgun.play(document.getElementById("viewer"), match).update(update)""",
        [
            viewer.match_data(log.game, log.header.players),
            viewer.update_data(log.game, log.header.players, view, (), log.result),
        ],
    )
    return view, page.locator(".cause")


def test_a_result_says_which_hand_won_in_gunslingers(page):
    view, cause = cause_of(page, match_log("gunslingers", names=["ann", "bob"], seed=2))
    street, hands = view.last_showdown.street, view.last_showdown.hands
    (lost, loser), (won, winner) = sorted(
        (best_hand([*street, *hand.holster]), name)
        for hand, name in zip(hands, ["ann", "bob"], strict=True)
    )
    expect(cause).to_have_text(f"The showdown went to {winner}'s {won}, over {loser}'s {lost}.")


def test_a_result_says_which_hand_won_in_outlaws(page):
    options = {"max_rounds": 1}
    view, cause = cause_of(page, match_log("outlaws", 2, options, Checker, names=["ann", "bob"]))
    (hand,) = (hand for hand in view.showdown.hands if hand.won)
    category = outlaws.View.Category.Name(hand.category).removeprefix("CATEGORY_")
    words = category.lower().replace("_", " ")
    expect(cause).to_contain_text(
        f"The last pot went to {('ann', 'bob')[hand.who.seat]}'s {words} ("
    )


def test_a_result_says_which_hand_won_in_quick_draw(page):
    view, cause = cause_of(page, match_log("quickdraw", bot="heuristic", names=["ann", "bob"]))
    expect(cause).to_contain_text(
        f"{('ann', 'bob')[view.last_duel.winner]} won the last duel with "
    )
    assert cause.inner_text().count(",") == len(view.last_duel.shot) - 1


def test_a_variants_table_shows_its_own_cards_in_the_games_style(page, install_game):
    source = """from sixgun.games import outlaws
GAME = outlaws.variant("frontier", gangs=[(6, 6, 5, 1, 1)] * 5, sheriffs={"red Ace": 9})
"""
    game = install_game("frontier", source)
    row = "6 $100 wanted red Ace, ? $100, ? $100"
    take_seat(page, outlaws.position("buy", row=row, game=game))
    expect(page.locator(".felt.outlaws .own .speeds")).to_contain_text("Gang 0: 1 1 5 6 6")
    expect(page.get_by_label("Wanted: red ace, by a sheriff of speed 9")).to_be_visible()
    expect(page.get_by_text("buy a reward card for $30")).to_be_visible()
