"""A database as a crash would leave it: many bots, in live matches of all ages."""

from pathlib import Path
from random import Random

from sixgun.engine import FORMAT_VERSION, Referee, frame
from sixgun.games import gunslingers
from sixgun.games.chance import commitment
from sixgun.match import parse_clock
from sixgun.v1.log_pb2 import Header, LogRecord
from sixgun_server.config import LadderConfig
from sixgun_server.store.accounts.accounts import ensure_bot
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches import journal, journal_pieces

CLOCK = "10+30"
PIECES_PER_COMMIT = 4


def ladder(rounds):
    terms = {"game": "gunslingers", "clock": CLOCK, "house_bots": [], "matches_per_hour": 0}
    return terms | {"options": {"rounds": rounds}}


def stock(folder, bots, matches, rounds):
    """Returns the bots' tokens, and the number of rows in the journal."""
    rng, names = Random(1), [f"bot{number}" for number in range(bots)]
    timed = []
    for number in range(matches):
        pair = names[number % bots], names[(number + 1 + number // bots) % bots]
        match_id = rng.randbytes(8).hex()
        # As in real play, the pieces of all the matches are mixed together.
        pieces = pieces_of(match_id, pair, rounds, rng)
        timed += [(at + number / matches, each) for at, each in enumerate(pieces, -len(pieces))]
    pieces = [piece for _, piece in sorted(timed)]
    rows = [
        ("main", number, "", journal_pieces.BATCH, b"".join(pieces[at : at + PIECES_PER_COMMIT]))
        for number, at in enumerate(range(0, len(pieces), PIECES_PER_COMMIT), 1)
    ]
    database = Database.open(Path(folder))
    database.transact(ladders.declare, {"main": LadderConfig(**ladder(rounds))})
    tokens = database.transact(lambda c: [ensure_bot(c, name, name) for name in names])
    database.transact(journal.write, [journal.LadderWrites("main", rows=rows)])
    database.close()
    return tokens, len(rows)


def pieces_of(match_id, pair, rounds, rng):
    """A match of random moves, cut off at a random point.

    The moves that were cut off come first, in place of the match that ended as this one began.
    """
    secret = rng.randbytes(32)
    header = Header(
        format_version=FORMAT_VERSION,
        match_id=match_id,
        game="gunslingers",
        rules_version=gunslingers.GAME.rules_version,
        options={"gunslingers": gunslingers.GAME.options({"rounds": rounds})},
        ladder="main",
        rated=True,
        time_control=parse_clock(CLOCK),
        players=[{"owner": name, "bot": name, "version": "1"} for name in pair],
        commitment=commitment(secret),
        nonces=[rng.randbytes(32) for _ in pair],
    )
    header.start_time.GetCurrentTime()
    referee = Referee(header, secret)
    logged = [frame([LogRecord(header=header)]) + referee.begin().logged]
    while referee.result is None:
        (seat,) = referee.turns
        logged.append(referee.play(seat, rng.choice(referee.state.legal(seat))).logged)
    cut, ended_id = rng.randrange(1, len(logged)), rng.randbytes(8).hex()
    return [
        *(journal_pieces.piece(ended_id, journal_pieces.RECORDS, data) for data in logged[cut:]),
        journal_pieces.piece(ended_id, journal_pieces.ENDED, b""),
        journal_pieces.piece(match_id, journal_pieces.SECRET, secret),
        *(journal_pieces.piece(match_id, journal_pieces.RECORDS, data) for data in logged[:cut]),
    ]
