"""Pages that hold the viewer as a site would: its files one by one, under a strict policy."""

from sixgun import games, lab, viewer
from sixgun.engine import ending_for, frame
from sixgun.v1.log_pb2 import LogRecord

POLICY = "default-src 'none'; script-src 'self'; style-src 'self'"
ORIGIN = "http://localhost"

# Every game at its fewest and most seats, with the options that add kinds of action.
TABLES = [
    ("gunslingers", 2, {"rounds": 2}),
    ("gunslingers", 6, {"rounds": 2}),
    ("outlaws", 2, {}),
    ("outlaws", 5, {"max_rounds": 5}),
    ("quickdraw", 2, {}),
    ("quickdraw", 2, {"fouls": "called", "pace": "live"}),
]


def match_log(game, seats=2, options=None, bot="random", seed=1, **keywords):
    return lab.play(game, [bot] * seats, options=options, seed=seed, **keywords).log


def open_table(page, name):
    """A page with an empty #viewer and the game's scripts. No request leaves the browser."""
    game = games.get(name)
    files = viewer.stylesheets(game) | viewer.scripts(game)
    document = "".join(
        [
            '<!doctype html><meta charset="utf-8"><title>Table</title>',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            *(f'<link rel="stylesheet" href="/{file}">' for file in viewer.stylesheets(game)),
            '<main class="page"><div id="viewer"></div></main>',
            *(f'<script src="/{file}"></script>' for file in viewer.scripts(game)),
        ]
    )

    def serve(route):
        if file := route.request.url.removeprefix(f"{ORIGIN}/"):
            route.fulfill(path=files[file])
        else:
            headers = {"Content-Type": "text/html", "Content-Security-Policy": POLICY}
            route.fulfill(body=document, headers=headers)

    page.route("**/*", serve)
    page.goto(ORIGIN)


def take_seat(page, turn):
    """The ids that are chosen collect in `window.chosen`."""
    open_table(page, turn.match.game.name)
    page.evaluate(
        """match => {
            window.chosen = [];
            window.table = Sixgun.play(document.getElementById("viewer"), match);
        }""",
        viewer.match_data(turn.match.game, turn.match.players),
    )
    ask(page, turn)


def ask(page, turn):
    offer = "turn => { table.wait(''); table.turn(turn, id => chosen.push(id)); }"
    page.evaluate(offer, viewer.turn_data(turn))


def first_turn(game, wanted, seats=2, options=None):
    """Seat 0's first turn, over seeded random matches, with a legal action that is `wanted`."""
    for seed in range(100):
        for turn, _ in match_log(game, seats, options, seed=seed).turns(0):
            for action in turn.legal:
                if wanted(action):
                    return turn, action
    raise AssertionError("no such turn")


def forged(log, number, resealed=True):
    """The log's bytes, with the decision in one record put down to another turn."""
    *records, last = log.records()
    records[number].decision.turn_id += 1
    before = frame(records)
    if resealed:
        last = LogRecord(ending=ending_for(before, log.result, log.ending.secret))
    return before + frame([last])
