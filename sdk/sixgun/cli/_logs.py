"""Reading logs back."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.cli._online import Ca, Server
from sixgun.cli._playing import FirstFaults, Trust, warn
from sixgun.errors import BadLog, BadSetup, SixgunError
from sixgun.support.commands import complain
from sixgun.support.text import counted

if TYPE_CHECKING:
    from sixgun.match import MatchLog
    from sixgun.v1.log_pb2 import Note

app = typer.Typer()

LOG_HELP = "A .sglog file, a .sglog.gz shard, a folder of them, or a match id with --server."


@app.command()
def verify(
    logs: Annotated[list[str], typer.Argument(metavar="LOG", help=LOG_HELP)],
    server: Server = None,
    ca: Ca = None,
) -> None:
    """Check logs against their hashes and the rules. Exits with 1 if any is bad."""
    from sixgun.cli._sources import LogFinder

    good = bad = 0

    def refuse(error: BadLog) -> None:
        nonlocal bad
        bad += 1
        complain(error)

    for log in LogFinder(logs, server, refuse, ca):
        try:
            log.verify()
            good += 1
        except BadLog as error:
            refuse(error)
    if good or bad > 1:
        print(f"{counted(good, 'log')} verified{f', {bad:,} bad' if bad else ''}")
    if bad:
        raise typer.Exit(1)


@app.command()
def replay(
    source: Annotated[str, typer.Argument(metavar="LOG", help=LOG_HELP)],
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Show only what this seat knew. From 0.")
    ] = None,
    player: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The same for this player's seat, wherever it sat."),
    ] = None,
    bot: Annotated[
        str | None,
        typer.Option("--bot", metavar="BOT", help="Show where this bot would choose otherwise."),
    ] = None,
    turn: Annotated[
        int | None, typer.Option(metavar="N", help="Stop at this turn of the seat's.")
    ] = None,
    debug: Annotated[
        bool, typer.Option("--debug", help="Open pdb inside the bot at that turn.")
    ] = False,
    views: Annotated[bool, typer.Option("--views", help="Show the table at each turn.")] = False,
    match: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Among several logs, those whose id starts like this."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page to open in a browser.")
    ] = None,
    with_notes: Annotated[
        bool, typer.Option("--notes", help="Put your bots' private notes in that page.")
    ] = False,
    trust: Trust = False,
    server: Server = None,
    ca: Ca = None,
) -> None:
    """Tell the story of a match, or put a seat's turns to a bot again."""
    by_name = seat is None and bool(player or bot)
    if seat is not None and player:
        raise BadSetup("give --seat or --player, not both")
    if turn is not None and seat is None and not by_name:
        raise BadSetup("--turn needs --seat or --player, to say whose turns")
    if debug and (not bot or turn is None):
        raise BadSetup("--debug needs --bot and --turn")
    if html and (seat is not None or by_name):
        raise BadSetup("--html shows every seat: choose one on the page, not with a flag")
    if with_notes and not html:
        raise BadSetup("--notes needs --html: a replay in the terminal always shows your notes")
    bad: list[BadLog] = []
    voids: dict[str, str] = {}
    logs = _sound_logs(source, match, server, ca, bad, voids)
    if html:
        _write_page(html, source, logs, voids, with_notes)
    totals = []
    seated = _by_name(logs, player, bot) if by_name else _at_seat(logs, seat)
    for number, (log, notes, place) in enumerate(seated):
        if number:
            print()
        _check_place(log, place, turn)
        void = voids.get(log.header.match_id)
        if bot and place is not None:
            totals.append(_show_choices(log, notes, place, bot, turn, debug, views, void, trust))
        else:
            _show_account(log, notes, place, turn, views, void)
    if len(totals) > 1:
        changed, compared = map(sum, zip(*totals, strict=True))
        print(
            f"\nIn all, {bot} chooses otherwise on {changed:,} of {counted(compared, 'turn')}, "
            f"in {sum(each > 0 for each, _ in totals):,} of {len(totals):,} matches."
        )
    if bad:
        raise typer.Exit(1)


_Noted = tuple["MatchLog", list["Note"]]
_Seated = tuple["MatchLog", list["Note"], int | None]


def _at_seat(logs: Iterator[_Noted], seat: int | None) -> Iterator[_Seated]:
    return ((log, notes, seat) for log, notes in logs)


def _by_name(logs: Iterator[_Noted], player: str | None, bot: str | None) -> Iterator[_Seated]:
    """Yield each seat that the player held, and skip the logs in which it did not play."""
    from sixgun.cli._seats import seats_of

    found = skipped = 0
    others: set[str] = set()
    for log, notes in logs:
        seats = seats_of(log.header, player, bot)
        yield from ((log, notes, seat) for seat in seats)
        found, skipped = found + bool(seats), skipped + (not seats)
        others.update(each.bot for each in log.header.players)
    if skipped and not found:
        names = ", ".join(sorted(others)[:10]) + (", ..." if len(others) > 10 else "")
        raise BadSetup(
            f"no player is called {player or bot}: use --seat, or --player with one of {names}"
        )
    if skipped:
        warn(f"Skipped {counted(skipped, 'log')} in which {player or bot} did not play.")


def _sound_logs(
    source: str,
    match: str | None,
    server: str | None,
    ca: Path | None,
    bad: list[BadLog],
    voids: dict[str, str],
) -> Iterator[_Noted]:
    """Yield the logs that verify. Add the others to `bad`, and reasons for voids to `voids`."""
    from sixgun.cli._sources import LogFinder

    def refuse(error: BadLog) -> None:
        bad.append(error)
        complain(error)

    seen, logs = False, LogFinder([source], server, refuse, ca)
    for log in logs:
        if not log.header.match_id.startswith(match or ""):
            continue
        seen = True
        try:
            log.verify()
        except BadLog as error:
            refuse(error)
            continue
        try:
            notes = logs.notes(log)
        except SixgunError as error:
            warn(f"The notes are left out: {error}")
            notes = []
        if (reason := logs.void_reason(log)) is not None:
            voids[log.header.match_id] = reason
        yield log, notes
    if not seen and not bad:
        raise BadSetup(f"{source} holds no match whose id starts with {match!r}")


def _write_page(
    file: Path, source: str, logs: Iterator[_Noted], voids: dict[str, str], with_notes: bool
) -> None:
    from sixgun.viewer import standalone_page, why_no_chances

    if file.name.endswith((".sglog", ".sglog.gz")):
        raise BadSetup(f"--html takes a file for the page, such as match.html, not {file}")
    if (first := next(logs, None)) is None:
        return
    log, notes = first
    if next(logs, None):
        raise BadSetup(
            f"{source} holds several matches: choose one with --match, "
            f"such as --match {log.header.match_id}"
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    void_reason = voids.get(log.header.match_id)
    page = standalone_page(log, notes if with_notes else (), void_reason=void_reason)
    file.write_text(page, encoding="utf-8")
    print(f"Wrote {file}")
    if reason := why_no_chances(log.game):
        warn(f"The page has no chart of chances: {reason}")
    if notes and with_notes:
        warn(f"Whoever gets the page can read your {counted(len(notes), 'note')}.")
    elif notes:
        warn("The page leaves out your bots' private notes: --notes puts them in.")


def _check_place(log: "MatchLog", seat: int | None, turn: int | None) -> None:
    if seat is None:
        return
    match, seats = log.header.match_id, len(log.header.players)
    if not 0 <= seat < seats:
        raise BadSetup(f"match {match} has seats 0 to {seats - 1}, not {seat}")
    if turn is not None and not 1 <= turn <= (last := sum(1 for _ in log.turns(seat))):
        raise BadSetup(f"seat {seat} had {counted(last, 'turn')} in match {match}: no turn {turn}")


def _show_account(
    log: "MatchLog",
    notes: Sequence["Note"],
    seat: int | None,
    stop: int | None,
    views: bool,
    void: str | None,
) -> None:
    from sixgun.games import EVERYTHING
    from sixgun.lab._local.narration import account, note_lines, turn_lines

    viewer = EVERYTHING if seat is None else seat
    for line in account(log, notes, viewer, views=views, until=stop, void_reason=void):
        print(line)
    if seat is not None and stop is not None:
        turn, decision = next(pair for pair in log.turns(seat) if pair[0].id == stop)
        noted = _note_at(notes, seat, stop)
        print("", *turn_lines(turn, decision), *note_lines(noted), sep="\n")


def _show_choices(
    log: "MatchLog",
    notes: Sequence["Note"],
    seat: int,
    bot: str,
    stop: int | None,
    debug: bool,
    views: bool,
    void: str | None,
    trust: bool,
) -> tuple[int, int]:
    """Return how many turns the bot plays differently, and how many were compared."""
    from sixgun.lab._local.narration import heading, note_lines, turn_lines
    from sixgun.lab._local.play import load_bots
    from sixgun.lab._local.rerun import rerun

    load_bots([bot], log.game, trust=trust)
    print(*heading(log, void), "", sep="\n")
    faults = FirstFaults()
    compared = changed = 0
    for choice in rerun(log, seat, bot, faults.add, stop if debug else None, trust):
        turn = choice.turn
        compared += choice.decision is not None
        changed += choice.differs
        if views or turn.id == stop:
            print(*turn_lines(turn, choice.decision), sep="\n")
        if views or turn.id == stop or choice.differs:
            print(
                choice,
                *note_lines(_note_at(notes, seat, turn.id), "note then"),
                *note_lines(turn.notes, "note now"),
                sep="\n",
            )
        if turn.id == stop:
            break
    print(f"{bot} chooses otherwise on {changed} of {counted(compared, 'turn')}.")
    faults.sum_up()
    return changed, compared


def _note_at(notes: Sequence["Note"], seat: int, turn_id: int) -> str:
    return next((note.text for note in notes if (note.seat, note.turn_id) == (seat, turn_id)), "")
