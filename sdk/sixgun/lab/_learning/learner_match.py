"""A match in which bots hold every seat but one, played a move of that seat at a time."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field

from sixgun.engine import Referee
from sixgun.games import AnyGame
from sixgun.lab._local.bots import Limits, LocalBot, is_callers, lined_up, name_of
from sixgun.lab._local.play import derive, new_header, print_fault, print_warnings
from sixgun.lab._local.processes import SHARED_POOL
from sixgun.lab._local.seats import FAILED, RESIGNED
from sixgun.runtime.project import Project


@dataclass
class Record:
    """All that it takes to play a match again, in a copy or in another process."""

    seed: int
    seat: int
    """The learner's."""
    opponents: dict[int, LocalBot]
    """By seat."""
    moves: list[tuple[int, int]] = field(default_factory=list)
    """Each seat that moved, with its move, FAILED or RESIGNED."""


class LearnerMatch:
    """It starts after the record's moves, and adds to them. An error ends the opponents' processes.

    With `may_recur`, no process that has met this deal is given a seat.
    """

    def __init__(
        self, game: AnyGame, options: Mapping[str, str], record: Record, may_recur: bool
    ) -> None:
        self._record = record
        names = [
            "learner" if seat == record.seat else name_of(record.opponents[seat])
            for seat in range(len(record.opponents) + 1)
        ]
        header = new_header(game, names, record.seed, options, None)
        self.referee = Referee(header, derive("secret", record.seed), logged=False)
        with ExitStack() as held:
            bots, deal = list(record.opponents.values()), record.seed if may_recur else None
            lineup = held.enter_context(lined_up(bots, game, SHARED_POOL, Limits(), deal=deal))
            print_warnings(lineup.warnings)
            self._others = {
                seat: lineup.seat(place, header, seat, print_fault)
                for place, seat in enumerate(record.opponents)
            }
            absent = [seat for seat, other in self._others.items() if not other.start()]
            self.referee.begin()
            if record.moves:
                self._catch_up()
            self._held = held.pop_all()
        self._play_on((seat, RESIGNED) for seat in absent)

    def play(self, move: int) -> None:
        """Play the learner's move, or RESIGNED, and go on to its next turn or the end."""
        self._play_on([(self._record.seat, move)])

    def abandon(self) -> None:
        """Let go of the opponents without a word, as a forked child must: they are its parent's."""
        self._held.close()

    def _catch_up(self) -> None:
        referee = self.referee
        for seat, move in self._record.moves:
            # A bot may keep what it is told, so it is asked again, though its answer is known.
            if seat in referee.turns and _remembers(self._record.opponents.get(seat)):
                self._others[seat].ask(referee, referee.turns[seat], 0)
            self._apply(seat, move)

    def _play_on(self, first: Iterable[tuple[int, int]]) -> None:
        referee, record = self.referee, self._record
        with self._held as held:
            for seat, move in first:
                self._apply(seat, move)
                record.moves.append((seat, move))
            while referee.result is None and record.seat not in referee.turns:
                seat, turn = next(iter(referee.turns.items()))
                self._apply(seat, move := self._others[seat].ask(referee, turn, 0))
                record.moves.append((seat, move))
            if referee.result is None:
                self._held = held.pop_all()
                return
            for seat, other in self._others.items():
                if other.wants_end:
                    other.end(referee.result, referee.unseen(seat))

    def _apply(self, seat: int, move: int) -> None:
        if move == RESIGNED:
            self.referee.resign(seat)
        elif move == FAILED:
            self.referee.time_out(seat, 0, failed_after_us=0)
        else:
            self.referee.play(seat, move, 0, 0)


def _remembers(bot: LocalBot | None) -> bool:
    return bot is not None and (is_callers(bot) or (isinstance(bot, Project) and not bot.bundled))
