from random import Random

import pytest
from playwright.sync_api import expect

from sixgun import viewer
from sixgun.games import PUBLIC, Turn, outlaws
from sixgun.games.outlaws._data import GANGS, REWARD_PRICE
from sixgun.v1.cards_pb2 import Card
from tests.viewer.pages import TABLES, ask, first_turn, match_log, open_table, take_seat


def spot(page, name):
    return page.locator(f'[data-spot="{name}"]')


def button(page, name):
    return page.locator(".choices").get_by_role("button", name=name)


def chosen(page, turn):
    return [turn.action(move) for move in page.evaluate("chosen")]


# Tries every way of clicking through a turn, and gives the ids reached and the most buttons shown.
# Dice may be chosen in any order, so they are tried in one.
EXPLORE = """turn => {
    document.body.hidden = true; // Spares the browser laying out each table.
    const reached = new Set();
    let buttons = 0;
    const options = () => [...document.querySelectorAll(".legal, .choices :enabled:not(.undo)")];
    const dieAt = node => node.matches(".own .die") ? node.dataset.spot : "";
    function explore(path) {
        let id;
        table.wait("");
        table.turn(turn, choice => { id = choice; });
        let lastDie = "";
        for (const index of path) {
            lastDie = dieAt(options()[index]);
            options()[index].click();
        }
        if (id !== undefined) return reached.add(id);
        buttons = Math.max(buttons, document.querySelectorAll(".choices button").length);
        const next = options().map(dieAt);
        if (!next.length) reached.add("a dead end");
        next.forEach((die, index) => (die && die <= lastDie) || explore([...path, index]));
    }
    explore([]);
    return {reached: [...reached], buttons};
}"""


def shape(message):
    """What kind of choice an action is: the names of the fields that it sets."""
    fields = message.ListFields()
    return tuple((field.name, field.message_type and shape(value)) for field, value in fields)


@pytest.mark.parametrize(("game", "seats", "options"), TABLES)
def test_clicks_reach_every_legal_action_and_no_other(page, game, seats, options):
    turns = [
        turn
        for seed in range(3)
        for turn, _ in match_log(game, seats, options, seed=seed).turns(1)
        if len(turn.moves) < 45
    ]
    Random(0).shuffle(turns)
    take_seat(page, turns[0])
    tried = set()
    for turn in turns[:600]:
        if (shapes := {shape(action) for action in turn.legal}) <= tried:
            continue
        tried |= shapes
        found = page.evaluate(EXPLORE, viewer.turn_data(turn) | {"sentences": []})
        assert set(found["reached"]) == set(turn.moves), str(turn)
        assert found["buttons"] <= 12
    assert len(tried) >= 6


def test_a_card_then_the_card_to_give_up_then_its_target(page):
    def full_holster_and_a_six(action):
        return action.holster.HasField("give_up") and action.holster.target.HasField("seat")

    turn, action = first_turn("gunslingers", full_holster_and_a_six, seats=3)
    holster = action.holster
    take_seat(page, turn)
    spot(page, f"hand {Card.Name(holster.card)}").click()
    button(page, "Holster face up").click()
    spot(page, f"holster 0 {holster.give_up}").click()
    assert chosen(page, turn) == []
    spot(page, f"holster {holster.target.seat} {holster.target.holster}").click()
    assert chosen(page, turn) == [action]
    expect(page.locator(".legal")).to_have_count(0)


def test_a_change_of_mind_plays_nothing(page):
    turn, _ = next(match_log("gunslingers").turns(0))
    first, second = (spot(page, f"hand {Card.Name(card)}") for card in turn.view.seats[0].hand[:2])
    take_seat(page, turn)
    first.click()
    second.click()
    expect(second).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".chosen")).to_have_count(1)
    spot(page, "street 0").click()
    page.keyboard.press("Escape")
    expect(page.locator(".chosen")).to_have_count(0)
    assert chosen(page, turn) == []


def test_dice_in_any_order_then_roll(page):
    turn, action = first_turn("quickdraw", lambda action: len(action.reroll.dice) == 3)
    low, middle, high = (spot(page, f"die 0 {die}") for die in action.reroll.dice)
    take_seat(page, turn)
    roll = page.get_by_role("button", name="Roll", exact=True)
    expect(roll).to_be_disabled()
    for die in (high, low, high, middle, high):
        die.click()
    roll.click()
    assert chosen(page, turn) == [action]


def tab_to_a_legal_piece(page, key):
    for _ in range(5):
        page.keyboard.press(key)
        if page.locator(".legal:focus").count():
            return
    raise AssertionError("the keyboard does not reach the table")


def test_a_holdup_by_keyboard_alone(page):
    turn, _ = first_turn("outlaws", lambda action: action.HasField("hold_up"))
    take_seat(page, turn)
    tab_to_a_legal_piece(page, "Tab")
    page.keyboard.press("Enter")
    tab_to_a_legal_piece(page, "Shift+Tab")
    rival = page.locator(":focus").get_attribute("data-spot")
    page.keyboard.press("Space")
    [action] = chosen(page, turn)
    assert rival == f"outlaw 1 {action.hold_up.rival_outlaw}"
    ask(page, turn)
    expect(page.locator(".legal:focus")).to_have_count(1)


def test_the_gangs_cards_show_the_speeds_in_the_rules(page):
    turn, _ = next(match_log("outlaws").turns(0))
    take_seat(page, turn)
    for gang, speeds in enumerate(GANGS):
        expect(spot(page, f"gang {gang}")).to_contain_text(" ".join(map(str, speeds)))


def test_a_refused_move_is_offered_again(page):
    turn, _ = next(match_log("outlaws").turns(0))
    take_seat(page, turn)
    spot(page, "gang 1").click()
    page.evaluate("table.refuse('that gang is taken')")
    expect(page.locator(".notice")).to_contain_text("that gang is taken")
    spot(page, "gang 2").click()
    expect(page.locator(".notice")).to_be_hidden()
    assert chosen(page, turn) == [outlaws.Action(pick_gang={"gang": gang}) for gang in (1, 2)]


@pytest.mark.parametrize("how", ["mouse", "finger", "held key"])
def test_a_double_click_plays_one_move_however_soon_the_next_turn_comes(page, how):
    turn, _ = first_turn("quickdraw", lambda action: action.lock.dice)
    take_seat(page, turn)
    page.evaluate(
        """turn => {
            const next = id => {
                chosen.push(id);
                table.turn({...turn, turn_id: turn.turn_id + chosen.length}, next);
            };
            table.wait("");
            table.turn(turn, next);
        }""",
        viewer.turn_data(turn),
    )
    lock_all = button(page, "Lock all I can")
    if how == "mouse":
        lock_all.dblclick()
    elif how == "finger":
        # Each tap counts as a first click, as on an iPhone.
        page.evaluate(
            """() => [1, 2].map(() => new MouseEvent("click", {bubbles: true, detail: 1}))
                .forEach(tap => [...document.querySelectorAll(".choices button")]
                    .find(each => each.textContent === "Lock all I can").dispatchEvent(tap))"""
        )
    else:
        for _ in range(2):
            lock_all.focus()
            page.keyboard.down("Enter")
    assert page.evaluate("chosen") == [turn.default_move]
    lock_all.click()
    assert len(page.evaluate("chosen")) == 2


def test_a_table_that_changes_under_an_open_turn_keeps_the_choice_the_click_and_the_focus(page):
    turn, action = first_turn("quickdraw", lambda action: len(action.reroll.dice) == 2)
    first, second = (spot(page, f"die 0 {die}") for die in action.reroll.dice)
    update = viewer.turn_data(turn)
    take_seat(page, turn)
    first.click()
    second.hover()
    page.mouse.down()
    update["view"]["seats"][1]["wait"] = 7
    page.evaluate("update => table.update(update)", update)
    page.mouse.up()
    expect(page.get_by_text("Waits 7 rolls")).to_be_visible()
    expect(page.locator(".chosen")).to_have_count(2)
    expect(second).to_be_focused()
    page.get_by_role("button", name="Roll", exact=True).click()
    assert chosen(page, turn) == [action]


def test_prompts_say_what_things_cost_and_that_cards_can_be_played(page):
    def prompt(game, kind):
        turn, _ = first_turn(game, lambda action: action.HasField(kind))
        take_seat(page, turn)
        return turn.view, page.locator(".prompt").inner_text()

    assert f"reward card for ${REWARD_PRICE}" in prompt("outlaws", "buy")[1]
    assert "one of your action cards" in prompt("quickdraw", "head_start")[1]
    checked = set()
    for moment in (m for seed in range(9) for m in match_log("outlaws", seed=seed).moments()):
        if moment.decision and moment.decision.action.outlaws.HasField("cower"):
            rival = moment.turn.view.holdup.rival
            had, has = (
                view.seats[rival.seat].outlaws[rival.outlaw].money
                for view in (moment.turn.view, moment.view())
            )
            if had // 10 % 2 not in checked:
                checked.add(had // 10 % 2)
                take_seat(page, moment.turn)
                expect(button(page, "Cower")).to_have_text(f"Cower: pay ${had - has}")
                expect(button(page, "Fight")).to_have_text(f"Fight: risk life and ${had}")
    assert checked == {0, 1}


def test_the_clock_counts_down_and_an_ending_closes_the_turn(page):
    log = match_log("outlaws")
    turn, _ = next(log.turns(0))
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    take_seat(page, Turn(turn.match, 1, turn.view, turn.moves, turn.default_move, [], lambda: 95))
    expect(page.get_by_role("timer")).to_have_text("1:35")
    page.clock.fast_forward(90_100)
    expect(page.get_by_role("timer")).to_have_text("0:05")
    ending = viewer.update_data(log.game, log.header.players, None, result=log.result)
    page.evaluate("ending => table.update(ending)", ending)
    spot(page, "gang 0").click()
    assert chosen(page, turn) == []
    expect(page.locator(".result")).to_be_visible()


@pytest.mark.parametrize(("game", "seats"), [("gunslingers", 3), ("outlaws", 4), ("quickdraw", 2)])
def test_following_a_live_match(page, game, seats):
    log = match_log(game, seats, bot="heuristic")
    players = log.header.players
    updates = [
        viewer.update_data(log.game, players, moment.view(PUBLIC), moment.events(PUBLIC))
        for moment in log.moments()
    ]
    open_table(page, game)
    page.evaluate(
        """([match, updates]) => {
            window.table = Sixgun.live(document.getElementById("viewer"), match);
            updates.forEach(table.update);
        }""",
        [viewer.match_data(log.game, players), updates],
    )
    expect(page.locator(".story li:first-child .sentence")).to_have_text(updates[-1]["sentences"])
    expect(page.locator(".result")).to_be_hidden()
    ending = viewer.update_data(log.game, players, None, result=log.result)
    page.evaluate("ending => table.update(ending)", ending)
    expect(page.locator(".result tbody tr")).to_have_count(seats)
    expect(page.locator(".seat")).to_have_count(seats)
    expect(page.locator(".bar")).to_have_text("Finished")
