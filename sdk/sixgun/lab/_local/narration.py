"""Turns a log into lines for a person to read."""

from collections.abc import Iterator, Sequence

from sixgun.engine import options_of, unwrap
from sixgun.games import EVERYTHING, AnyGame, AnyTurn
from sixgun.match import MatchLog, Moment, show_clock
from sixgun.support.text import printable
from sixgun.v1 import log_pb2
from sixgun.v1.log_pb2 import Decision, MatchResult, Note, Player


def seat_names(players: Sequence[Player]) -> list[str]:
    names = [printable(player.bot) for player in players]
    return [
        name if name and names.count(name) == 1 else f"{name} (seat {seat})".strip()
        for seat, name in enumerate(names)
    ]


def heading(log: MatchLog, void_reason: str | None = None) -> Iterator[str]:
    header, game = log.header, log.game
    options = game.option_words(options_of(game, header.options))
    facts = [f"match {header.match_id}", *(f"{name}={word}" for name, word in options.items())]
    if header.ladder:
        facts.append(f"ladder {header.ladder}")
    if header.HasField("time_control"):
        facts.append(f"clock {show_clock(header.time_control)}")
    yield printable(f"{game.title}: {', '.join(facts)}")
    for seat, player in enumerate(header.players):
        owner = f" by {player.owner}" if player.owner else ""
        version = f", version {player.version}" if player.version else ""
        yield printable(f"Seat {seat}: {player.bot}{owner}{version}")
    if void_reason is not None:
        yield printable(f"This match is void: {void_reason}")


def account(
    log: MatchLog,
    notes: Sequence[Note] = (),
    viewer: int = EVERYTHING,
    *,
    views: bool = False,
    until: int | None = None,
    void_reason: str | None = None,
) -> Iterator[str]:
    """Yield what the viewer learnt, in order, stopping before the viewer's turn `until`."""
    names = seat_names(log.header.players)
    noted = {(note.seat, note.turn_id): note.text for note in notes}
    yield from heading(log, void_reason)
    yield ""
    for moment in log.moments():
        decision, record = moment.decision, moment.record
        # Another seat's choice, and even that it was asked, is known only through events.
        if decision and viewer in (EVERYTHING, decision.seat):
            if views and moment.turn:
                yield from _indented("  | ", log.game.describe(moment.turn.view))
            action = log.game.describe(unwrap(log.game, decision.action))
            yield f"> {names[decision.seat]}, turn {decision.turn_id}: {action}{_how(decision)}"
            yield from note_lines(noted.get((decision.seat, decision.turn_id), ""))
        elif record.HasField("resignation") and viewer in (EVERYTHING, record.resignation.seat):
            yield f"> {names[record.resignation.seat]} resigns"
        elif record.HasField("voiding"):
            yield f"The match is stopped: {printable(record.voiding.reason)}"
        for event in moment.events(viewer):
            yield from _indented("  ", log.game.describe(event, names))
        if _opens(moment, viewer, until):
            return
    yield ""
    yield from result_lines(log.game, names, log.result.seats if void_reason is None else ())


def _opens(moment: Moment, seat: int, turn_id: int | None) -> bool:
    return any((asked.turn.seat, asked.turn.id) == (seat, turn_id) for asked in moment._opened)


def turn_lines(turn: AnyTurn, decision: Decision | None) -> Iterator[str]:
    """Yield the table and the choices, with a mark on the one in the log."""
    game = turn.match.game
    played = game.action_id(unwrap(game, decision.action)) if decision else None
    yield from _indented("", game.describe(turn.view))
    yield f"Turn {turn.id} of seat {turn.match.seat}{'' if decision else ', later withdrawn'}:"
    for move in turn.moves:
        mark = "  <- in the log" if move == played else ""
        yield f"  {game.describe(turn.action(move))}{mark}"


def note_lines(text: str, label: str = "note") -> Iterator[str]:
    return _indented(f"    {label}: ", text)


def result_lines(
    game: AnyGame, names: Sequence[str], seats: Sequence[MatchResult.Seat]
) -> Iterator[str]:
    if not seats:
        yield "The match is void."
        return
    yield f"Result, in {game.score_unit}:"
    for name, seat in sorted(zip(names, seats, strict=True), key=lambda pair: pair[1].rank):
        yield f"  {seat.rank}. {name}: {seat.score}{', forfeited' if seat.forfeited else ''}"


def _how(decision: Decision) -> str:
    if decision.cause == log_pb2.CAUSE_FORFEIT:
        return " (the default: it has forfeited)"
    if decision.cause == log_pb2.CAUSE_TIMEOUT:
        return f" (the default: it {'failed' if decision.failed else 'ran out of time'})"
    return f" ({decision.think_us / 1000:.1f} ms)" if decision.think_us else ""


def _indented(prefix: str, text: str) -> Iterator[str]:
    return (prefix + printable(line) for line in text.split("\n") if text)
