import re

import pytest
from playwright.sync_api import expect

from sixgun import lab, viewer
from sixgun.cards import JOKERS
from sixgun.games import EVERYTHING, PUBLIC, Bot
from sixgun.match import parse_clock
from sixgun.v1.cards_pb2 import Card
from sixgun.v1.log_pb2 import Note
from sixgun.viewer import _replay
from tests.browser import downloaded
from tests.viewer.pages import TABLES, forged, match_log, open_table


@pytest.fixture
def show(page, tmp_path):
    def open_file(log, notes=(), fragment=""):
        path = tmp_path / "replay.html"
        path.write_text(viewer.standalone_page(log, notes), encoding="utf-8")
        page.goto(path.as_uri() + fragment)
        expect(page.locator(".bar .badge")).to_be_visible()

    return open_file


def at(page, move, who=EVERYTHING):
    page.wait_for_selector(f'#viewer[data-move="{move}"][data-viewer="{who}"]')


def faces(page, selector):
    shown = page.locator(selector).evaluate_all("all => all.map(each => each.dataset.face)")
    return [Card.Value(face.split()[0]) for face in shown]


# Steps through every frame with the Next button, and gives what each put on the screen.
WALK = """async last => {
    const root = document.getElementById("viewer");
    const seen = [];
    const drawn = () => new Promise(done => wake = done);
    let wake;
    new MutationObserver(() => wake?.()).observe(root, {attributeFilter: ["data-move"]});
    for (let move = 0; move <= last; move++) {
        while (root.dataset.move !== `${move}`) await drawn();
        const felt = root.querySelector(".felt");
        const told = root.querySelectorAll(".story li:first-child .sentence");
        const labels = [...felt.querySelectorAll("[aria-label]")].map(each => each.ariaLabel);
        seen.push({
            sentences: [...told].map(each => each.textContent),
            table: [felt.textContent, ...labels].join(" "),
            seats: felt.querySelectorAll(".seat").length,
        });
        root.querySelector('[aria-label="Next move"]').click();
    }
    return seen;
}"""


@pytest.mark.parametrize(("game", "seats", "options"), TABLES)
@pytest.mark.slow
def test_stepping_through_a_whole_match(page, show, monkeypatch, game, seats, options):
    monkeypatch.setattr(_replay, "PAGE_FRAMES", 64)
    log = match_log(game, seats, options, bot="heuristic")
    names = viewer.Replay(log).summary()["names"]
    moments = list(log.moments())
    show(log)
    expect(page.get_by_text("Log verified")).to_be_visible()
    expect(page.locator(".result")).to_be_hidden()
    for seen, moment in zip(page.evaluate(WALK, len(moments) - 1), moments, strict=True):
        told = [log.game.describe(event, names) for event in moment.events()]
        assert seen["sentences"] == told
        assert seen["seats"] == seats
        assert not re.search(r"undefined|NaN|null|false|\[object|_UNSPEC", seen["table"])
    winner = names[[seat.rank for seat in log.result.seats].index(1)]
    expect(page.locator(".result tbody tr").first).to_contain_text(winner)


PRIVATE = {
    "gunslingers": (".hand .card", lambda seat: seat.hand),
    "outlaws": (".pair .card", lambda seat: seat.cards),
    "quickdraw": (".reserve .card", lambda seat: [c for each in seat.reserve for c in each.hand]),
}


@pytest.mark.parametrize("game", PRIVATE)
def test_each_viewer_sees_its_own_cards_and_no_others(page, show, game):
    selector, held = PRIVATE[game]
    log = match_log(game, bot="heuristic")
    move, moment = list(enumerate(log.moments()))[4]
    show(log, fragment=f"#move={move}")
    for who in (PUBLIC, 0, 1, EVERYTHING):
        page.get_by_label("Showing").select_option(str(who))
        at(page, move, who)
        for seat in (0, 1):
            drawn = faces(page, f'.seat[aria-label^="Seat {seat}"] {selector}')
            assert drawn == list(held(moment.view(who).seats[seat]))
            assert any(drawn) == (who in (seat, EVERYTHING))


def test_keys_scrubber_and_links(page, show):
    log = match_log("outlaws", 3)
    last = len(list(log.moments())) - 1
    show(log, fragment="#move=12&view=1")
    at(page, 12, 1)
    for key, move, who in [
        ("ArrowRight", 13, 1),
        ("Shift+ArrowLeft", 3, 1),
        ("p", 3, PUBLIC),
        ("End", last, PUBLIC),
        ("2", last, 2),
        ("Home", 0, 2),
        ("e", 0, EVERYTHING),
    ]:
        page.keyboard.press(key)
        at(page, move, who)
    page.get_by_role("slider").fill("20")
    expect(page).to_have_url(re.compile("#move=20&view=all$"))
    page.get_by_role("link", name="Move 18").click()
    at(page, 18)
    page.goto(page.url.split("#")[0] + "#move=99999&view=nobody")
    at(page, last)


def test_playing_runs_to_the_end_and_stops(page, show):
    show(match_log("gunslingers", bot="heuristic"))
    page.get_by_label("Speed").select_option("10")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".result")).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_hostile_text_stays_text_and_the_log_downloads_whole(page, show):
    names = ["</script><img src=x onerror=alert(1)>", "<!--<script>{data}</title>\"'&amp;"]
    note = "</script><b>bold</b>\u2028\n<style>*{display:none}</style>"
    log = match_log("gunslingers", names=names)
    show(log, [Note(seat=0, turn_id=1, text=note)], "#move=1")
    at(page, 1)
    assert page.locator(".seat .name").all_text_contents() == names[::-1]
    assert page.title() == f"Monster Gunslingers: {names[0]} · {names[1]}"
    assert page.locator(".note").text_content() == f"Note{note}"
    assert page.locator("img, .note b, body style").count() == 0
    with page.expect_download() as download:
        page.get_by_role("link", name="Download log").click()
    assert downloaded(download) == log.data
    page.keyboard.press("1")
    at(page, 1, 1)
    expect(page.locator(".note")).to_have_count(0)


def test_the_policy_stops_any_other_script(page, show):
    show(match_log("gunslingers"))
    with page.expect_console_message(lambda line: "Content Security Policy" in line.text):
        page.evaluate("document.body.append(Sixgun.el('script', 'window.ran = true'))")
    assert page.evaluate("window.ran") is None
    page.errors.clear()


def test_faults_and_times_are_shown(page, show):
    class Broken(Bot):
        def act(self, turn):
            raise RuntimeError("jammed")

    clock = parse_clock("100+30")
    played = lab.play("outlaws", [Broken, "random", "random"], clock=clock, seed=0, on_fault=id)
    show(played.log, fragment="#move=1")
    expect(page.locator(".story li").first).to_contain_text("The bot failed: default move")
    expect(page.locator(".timing")).to_have_text(re.compile(r"Took [\d.]+ .?s, with 30.0 s in"))
    page.get_by_role("button", name="Last move").click()
    expect(page.locator(".result tr").last).to_contain_text("Broken forfeited 3 errors")
    expect(page.locator(".cause")).to_contain_text("Broken forfeited by missing three moves")


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        ("gunslingers", {"rounds": 2}, "The last round, round 2, went to "),
        ("outlaws", {}, "Every gang but {winner}'s is under $100."),
        ("outlaws", {"max_rounds": 1}, "The last round, round 1, is over, so money decides."),
        ("quickdraw", {}, "{loser} has no gunslingers left."),
    ],
)
def test_the_result_says_why_the_match_ended(page, show, game, options, cause):
    log = match_log(game, options=options, bot="heuristic", names=["ann", "bob"])
    winner, loser = sorted(["ann", "bob"], reverse=log.result.seats[0].rank > 1)
    show(log, fragment="#move=99999")
    expect(page.locator(".cause")).to_contain_text(cause.format(winner=winner, loser=loser))


@pytest.mark.parametrize("game", PRIVATE)
def test_after_a_forfeit_nobody_is_still_to_play(page, show, game):
    class Broken(Bot):
        def act(self, turn):
            raise RuntimeError("jammed")

    show(lab.play(game, [Broken, "random"], seed=1, on_fault=id).log, fragment="#move=99999")
    expect(page.locator(".cause")).to_have_text("Broken forfeited by missing three moves in a row.")
    expect(page.locator(".acting")).to_have_count(0)
    expect(page.locator(".felt")).to_contain_text(re.compile("is over|The end|The dust settles"))


def test_a_joker_is_called_one_and_a_bot_called_x1_is_not(page, show):
    log = match_log("quickdraw", names=["X1", "{0}"])
    move = next(
        number
        for number, moment in enumerate(log.moments())
        for event in moment.events()
        if event.rerolled.seat == 0 and set(event.rerolled.after) & set(JOKERS)
    )
    show(log, fragment=f"#move={move}")
    expect(page.locator(".story li").first).to_contain_text(re.compile(r"X1 re-rolls [^.]*Joker"))


def test_jumping_from_note_to_note(page, show):
    log = match_log("quickdraw", options={"pace": "live"})
    decided = [(n, moment.decision) for n, moment in enumerate(log.moments()) if moment.decision]
    own = [(number, decision) for number, decision in decided if decision.seat == 1]
    noted = [own[2], own[-1]]
    assert own[-1][1].turn_id > len(own), "some turns were withdrawn"
    show(log)
    expect(page.get_by_role("button", name="Next note")).to_be_hidden()
    page.goto("about:blank")
    show(log, [Note(seat=1, turn_id=it.turn_id, text=f"at {n}") for n, it in noted], "#view=0")
    for number, _ in [*noted, noted[0]]:
        if number == noted[0][0]:
            page.get_by_role("button", name="Next note").click()
        else:
            page.keyboard.press("n")
        at(page, number, 1)
        expect(page.locator(".story li:first-child .note")).to_contain_text(f"at {number}")


def test_at_the_foot_of_a_phones_page_the_buttons_stay_under_the_finger(page, show):
    log = match_log("outlaws", 4, {"max_rounds": 3}, bot="heuristic")
    moments = list(log.moments())
    noted = [move for move in (2, 9, 17, 30, 41, len(moments) - 1) if move < len(moments)]
    notes = [
        Note(seat=it.seat, turn_id=it.turn_id, text="Think again.\n" * (move % 5 + 1))
        for move, it in ((move, moments[move].decision) for move in noted)
    ]
    page.set_viewport_size({"width": 390, "height": 720})
    show(log, notes)
    at(page, 0)
    page.evaluate("scrollTo(0, 10_000)")
    button = page.get_by_role("button", name="Next note")
    box = button.bounding_box()
    for move in noted:
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        at(page, move)
        assert button.bounding_box() == pytest.approx(box, abs=1)

    last = viewer.update_data(log.game, log.header.players, None, moments[-1].events())
    for said in (last["sentences"][0], " wins. ", "Think again."):
        expect(page.locator(".latest")).to_contain_text(said)
    page.evaluate("scrollTo(0, 10_000)")
    story, dock = (page.locator(part).bounding_box() for part in (".story", ".dock"))
    assert story["y"] + story["height"] <= dock["y"]


# Steps through every frame, and gives what a phone's reader could not read.
UNREADABLE = """async last => {
    const root = document.getElementById("viewer");
    const faults = new Set();
    let wake;
    new MutationObserver(() => wake?.()).observe(root, {attributeFilter: ["data-move"]});
    for (let move = 0; move <= last; move++) {
        while (root.dataset.move !== `${move}`) await new Promise(done => wake = done);
        const caption = root.querySelector(".latest");
        if (!caption.innerText.trim()) faults.add(`no caption at ${move}`);
        if (caption.scrollHeight > caption.clientHeight + 1) faults.add(`cut caption at ${move}`);
        for (const name of root.querySelectorAll(".felt bdi, .felt .who"))
            if (name.scrollWidth > name.clientWidth + 1) faults.add(`cut name at ${move}`);
        const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
        while (move % 8 === 0 && texts.nextNode()) {
            const node = texts.currentNode.parentElement;
            if (!node.getClientRects().length) continue;
            const scale = Math.abs(node.getScreenCTM?.().a ?? 1);
            const size = parseFloat(getComputedStyle(node).fontSize) * scale;
            if (size < 8) faults.add(`${texts.currentNode.data} is ${size.toFixed(1)} px`);
        }
        root.querySelector('[aria-label="Next move"]').click();
    }
    return [...faults];
}"""


@pytest.mark.parametrize(
    ("game", "seats", "options"),
    [("gunslingers", 6, {"rounds": 2}), ("outlaws", 5, {"max_rounds": 4}), ("quickdraw", 2, {})],
)
@pytest.mark.slow
def test_every_move_can_be_read_on_a_phone(page, show, game, seats, options):
    names = ["heuristic", *(f"heuristic-{number}" for number in range(2, seats + 1))]
    log = match_log(game, seats, options, bot="heuristic", names=names)
    page.set_viewport_size({"width": 390, "height": 700})
    show(log)
    assert page.evaluate(UNREADABLE, len(list(log.moments())) - 1) == []


def test_a_forged_log_says_so_and_stops_at_the_forgery(page, show):
    show(forged(match_log("outlaws"), 9), fragment="#move=50")
    at(page, 7)
    expect(page.locator(".notice")).to_contain_text("does not verify (altered: record 9")
    expect(page.get_by_text("Log verified")).to_have_count(0)
    expect(page.locator(".result")).to_be_hidden()


def test_a_log_with_a_false_secret_has_no_table(page, show):
    log = match_log("outlaws")
    show(log.data.replace(log.ending.secret, bytes(32)))
    expect(page.locator(".notice")).to_contain_text("the secret does not match")
    expect(page.locator(".felt")).to_be_hidden()


def test_a_site_is_asked_only_for_the_page_shown_and_may_fail_once(page, monkeypatch):
    monkeypatch.setattr(_replay, "PAGE_FRAMES", 64)
    replay = viewer.Replay(match_log("outlaws", 5, bot="heuristic"))
    open_table(page, "outlaws")
    page.evaluate(
        """([summary, first]) => {
            window.asked = [];
            const page = async (...which) => {
                if (asked.push(which) === 1) throw new Error("the line is down");
                return first;
            };
            window.replay = Sixgun.replay(document.getElementById("viewer"), {summary, page});
        }""",
        [replay.summary(), replay.page(EVERYTHING, 0)],
    )
    expect(page.locator(".notice")).to_contain_text("the line is down")
    page.keyboard.press("ArrowRight")
    at(page, 1)
    expect(page.locator(".notice")).to_be_hidden()
    page.evaluate(
        "notes => replay.setNotes(notes)", viewer.notes_data([Note(turn_id=1, text="hm")])
    )
    expect(page.locator(".note")).to_contain_text("hm")
    assert page.evaluate("asked") == [[EVERYTHING, 0]] * 2


@pytest.mark.parametrize("game", PRIVATE)
def test_nothing_spills_off_a_small_phone(page, show, game):
    seats = {"gunslingers": 6, "outlaws": 5, "quickdraw": 2}[game]
    names = [f"{'W' * 39}{seat}" for seat in range(seats)]
    log = match_log(game, seats, bot="heuristic", names=names)
    last = len(list(log.moments())) - 1
    page.set_viewport_size({"width": 320, "height": 640})
    show(log)
    for move in (0, last // 2, last):
        page.get_by_role("slider").fill(str(move))
        at(page, move)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
