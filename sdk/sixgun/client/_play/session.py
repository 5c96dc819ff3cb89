"""The bot's side of the play protocol. A session outlives any one connection."""

import secrets
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Final, Protocol

from sixgun._wire import FieldPrefix
from sixgun.client._play.checks import MatchTerms
from sixgun.client._play.reporting import Reporter, Tally
from sixgun.client._play.stream import Outbox
from sixgun.engine import match_of
from sixgun.errors import BadBot, SixgunError
from sixgun.games import AnyGame, Result
from sixgun.games.chance import NONCE_BYTES
from sixgun.runtime.hooks import known_events
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.pipe_pb2 import BotFault

_ANSWER_IN_A_FRAME: Final = FieldPrefix(
    pb.PlayRequest.MESSAGES_FIELD_NUMBER, pb.BotMessage.ANSWER_FIELD_NUMBER
)


class BotRunner(Protocol):
    """Puts a session's matches to a bot, which answers through the session's `answer`.

    Each match has one `start` and one `end`. A turn is repeated only to renew its clock.
    """

    name: str
    """For messages: a Python bot's class, or a program as it was named."""

    def start(self, start: pb.Start) -> None: ...

    def turn(self, turn: pb.Turn) -> None: ...

    def withdrawal(self, withdrawal: pb.Withdrawal) -> None: ...

    def end(self, end: pb.End) -> None: ...

    def dispatch(self) -> None:
        """Called after the last message of a frame."""

    async def run(self) -> None:
        """Runs until it is cancelled."""

    async def wait_until_idle(self) -> None:
        """Wait until the bot has finished with the matches that have ended."""


@dataclass(slots=True)
class _OpenTurn:
    id: int
    answer: tuple[int | None, str, int] | None = None
    """What was sent, kept in case the connection drops before the server has it."""


class PlaySession:
    def __init__(
        self,
        make_runner: Callable[["PlaySession"], BotRunner],
        game: AnyGame,
        hello: pb.Hello,
        reporter: Reporter,
        tally: Tally,
        on_end: Callable[[pb.End], None] | None,
        *,
        takes_offered_nonce: bool = False,
    ) -> None:
        self.game = game
        self.outbox = Outbox()
        self.leaving = False
        self.error: SixgunError | None = None
        """Why the bot is leaving, to be raised once its live matches are over."""
        self.goodbye: pb.Goodbye | None = None
        """Of the latest connection."""
        self._hello = deepcopy(hello)
        self._hello.session, self._hello.ids_only = secrets.token_bytes(16), True
        self._reporter = reporter
        self._tally = tally
        self._on_end = on_end
        self._takes_offered_nonce = takes_offered_nonce
        """Whether the server may repeat a deal, which only a worker lets it do."""
        self._was_welcomed = False
        self._matches: dict[str, MatchTerms] = {}
        """Every match that is accepted or live."""
        self._turns: dict[str, _OpenTurn] = {}
        self._resigned: set[str] = set()
        self._accepted = 0
        """Not counting offers that lapsed."""
        self._handlers: dict[str | None, Callable[[Any], None]] = {
            "welcome": self._welcome,
            "offer": self._offer,
            "lapse": self._lapse,
            "start": self._start,
            "turn": self._turn,
            "withdrawal": self._withdrawal,
            "refusal": self._refusal,
            "end": self._end,
            "waiting": self._waiting,
            "goodbye": self._goodbye,
        }
        self.runner = make_runner(self)

    @property
    def live_matches(self) -> int:
        return len(self._matches)

    @property
    def wants_more(self) -> bool:
        """Whether to connect again after the server says that play has finished."""
        if self.leaving or self._hello.keeps_clock:
            return False  # The server alone decides how long a worker plays.
        limited = self._hello.HasField("match_limit")
        return not (limited and self._accepted >= self._hello.match_limit)

    def greet(self) -> None:
        """Begin a connection. Unsent answers are dropped: the server asks for them again."""
        hello = deepcopy(self._hello)
        hello.live_match_ids.extend(self._matches)
        if hello.HasField("match_limit"):
            hello.match_limit = max(0, hello.match_limit - self._accepted)
        if self.leaving:
            hello.concurrency = 0
        self.goodbye = None
        self.outbox.clear()
        self._send(hello=hello)
        if self.leaving:
            self._send(leave=pb.Leave())

    def leave(self) -> None:
        """Accept no more offers."""
        self.leaving = True
        self._send(leave=pb.Leave())

    def stop(self, error: SixgunError) -> None:
        """Finish the live matches, and then end play with an error."""
        self.error = error
        self.leave()

    def receive(self, frame: pb.PlayResponse) -> None:
        for message in frame.messages:
            kind = message.WhichOneof("kind")
            if kind is not None and kind in self._handlers:
                self._handlers[kind](getattr(message, kind))
        self.runner.dispatch()

    def answer(
        self, match_id: str, turn_id: int, move: int | None, note: str, spent_us: int = 0
    ) -> None:
        """Send a move, or with None that the bot failed. One for a closed turn is dropped."""
        turn = self._turns.get(match_id)
        if turn is None or turn.id != turn_id:
            return
        self._tally.decisions += turn.answer is None
        turn.answer = move, note, spent_us
        sent = pb.Answer(
            match_id=match_id,
            turn_id=turn_id,
            action_id=move,
            failed=move is None,
            note=note,
            spent_us=spent_us,
        )
        self.outbox.put(_ANSWER_IN_A_FRAME.around(sent.SerializeToString()))

    def resign(self, match_id: str) -> None:
        """Forfeit a match: now, or as soon as it starts or is resumed."""
        if match_id in self._matches and match_id not in self._resigned:
            self._resigned.add(match_id)
            if self._is_live(match_id):
                self._send(resign=pb.Resign(match_id=match_id))

    def fault(self, fault: BotFault) -> None:
        if not fault.match_id:
            self.count_fault(fault.message)
            return
        when = f"in match {fault.match_id}"
        if fault.turn_id:
            when = f"on turn {fault.turn_id} of match {fault.match_id}, and got the default move"
        who = f"{self.runner.name}.{fault.hook}" if fault.hook else self.runner.name
        self.count_fault(f"{who} failed {when}: {fault.message}")

    def count_fault(self, text: str) -> None:
        self._tally.faults += 1
        self._reporter.trouble(text)

    def timed_out(self, match_id: str, turn_id: int) -> None:
        when = f"on turn {turn_id} of match {match_id}"
        self.count_fault(f"Time ran out {when}, and the default move was played.")

    def warn(self, text: str) -> None:
        self._reporter.trouble(text)

    def done(self) -> None:
        """Does nothing: only a runner in another process must say when its hooks are done."""

    def _welcome(self, welcome: pb.Welcome) -> None:
        hello = self._hello
        if welcome.game != self.game.name:
            raise BadBot(f"the ladder {hello.ladder} plays {welcome.game}, not {self.game.name}")
        if self._was_welcomed:
            self._reporter.news("Connected again.")
        else:
            self._reporter.news(
                f"Playing on {hello.ladder} as {welcome.bot}, version {hello.version}, "
                f"owned by {welcome.owner}."
            )
            if welcome.concurrency < hello.concurrency:
                self._reporter.news(f"The server allows {welcome.concurrency} matches at once.")
        self._was_welcomed = True

    def _offer(self, offer: pb.Offer) -> None:
        # A nonce that the server has seen must never go with a new commitment.
        terms = self._matches.get(offer.match_id)
        if terms is None and not self.leaving and not (offer.rated and self._hello.unrated):
            nonce = offer.nonce if self._takes_offered_nonce else b""
            terms = MatchTerms(nonce or secrets.token_bytes(NONCE_BYTES), deepcopy(offer))
            self._matches[offer.match_id] = terms
            self._accepted += 1
        if terms is not None:
            self._send(accept=pb.Accept(match_id=offer.match_id, nonce=terms.nonce))

    def _lapse(self, lapse: pb.Lapse) -> None:
        terms = self._forget(lapse.match_id)
        if terms is not None and terms.offer is not None:
            self._accepted -= 1
        if terms is not None and terms.start is not None:
            self._distrust(lapse.match_id, "it began, and now the server knows nothing of it")
            self.runner.end(pb.End(header=terms.start.header, seat=terms.start.seat))

    def _start(self, start: pb.Start) -> None:
        match_id = start.header.match_id
        if match_id in self._resigned:
            self._send(resign=pb.Resign(match_id=match_id))
        if self._is_live(match_id):
            return
        terms = self._matches.setdefault(match_id, MatchTerms(start.nonce))
        terms.start = deepcopy(start)
        if terms.offer is None:
            self._reporter.news(f"Taking over match {match_id}.")
        if start.header.rules_version > self.game.rules_version:
            self.warn(f"Match {match_id} has newer rules than this Sixgun: upgrade it.")
        # The nonce seeds `turn.rng`, so the server must not get to choose it.
        self.runner.start(pb.Start(header=start.header, seat=start.seat, nonce=terms.nonce))

    def _turn(self, message: pb.Turn) -> None:
        match_id = message.match_id
        turn = self._turns.get(match_id)
        if turn is None or turn.id != message.turn_id:
            if not self._is_live(match_id):
                return
            turn = self._turns[match_id] = _OpenTurn(message.turn_id)
        if turn.answer is not None:
            self.answer(match_id, turn.id, *turn.answer)
            return
        moves, known = message.legal_ids[:], self.game.action_count
        if moves and max(moves) >= known:
            # No bot is offered an action that is newer than this SDK.
            message.legal_ids[:] = moves = [move for move in moves if move < known]
            if moves and message.default_id >= known:
                message.default_id = moves[0]
        if moves:
            self.runner.turn(message)
        else:
            self.count_fault(f"Match {match_id} needs a newer action: upgrade Sixgun.")
            self.answer(match_id, turn.id, None, "")

    def _withdrawal(self, withdrawal: pb.Withdrawal) -> None:
        match_id, turn_id = withdrawal.match_id, withdrawal.turn_id
        if withdrawal.timed_out:
            self.timed_out(match_id, turn_id)
        if match_id in self._turns and self._turns[match_id].id == turn_id:
            del self._turns[match_id]
            self.runner.withdrawal(withdrawal)

    def _refusal(self, refusal: pb.Refusal) -> None:
        if refusal.reason in (pb.Refusal.REASON_STALE, pb.Refusal.REASON_UNKNOWN_MATCH):
            return  # The message crossed with a withdrawal, a lapse or an end.
        self.count_fault(
            f"The server refused a message in match {refusal.match_id}: {refusal.detail}"
        )
        turn = self._turns.get(refusal.match_id)
        if turn is not None and turn.answer is not None and turn.answer[0] is not None:
            self.answer(refusal.match_id, refusal.turn_id, None, "")

    def _end(self, end: pb.End) -> None:
        match_id = end.header.match_id
        terms = self._forget(match_id)
        if terms is None:
            return
        if violations := terms.violations(end):
            self._distrust(match_id, "; ".join(violations))
        # Without a Start, it began and ended while the bot was away.
        if terms.start is not None:
            self.runner.end(end)
        began = terms.start or end
        match = match_of(began.header, began.seat, terms.nonce)
        result = Result(match, end.ending.result.seats, known_events(match.game, [end]))
        self._tally.matches += 1
        self._tally.wins += result.win_share
        self._reporter.ended(result)
        if self._on_end is not None:
            self._on_end(end)

    def _waiting(self, waiting: pb.Waiting) -> None:
        self._reporter.news(f"Waiting: {waiting.detail}")

    def _goodbye(self, goodbye: pb.Goodbye) -> None:
        self.goodbye = goodbye

    def _is_live(self, match_id: str) -> bool:
        return match_id in self._matches and self._matches[match_id].start is not None

    def _forget(self, match_id: str) -> MatchTerms | None:
        self._turns.pop(match_id, None)
        self._resigned.discard(match_id)
        return self._matches.pop(match_id, None)

    def _send(self, **message: Any) -> None:
        self.outbox.put(pb.PlayRequest(messages=[pb.BotMessage(**message)]).SerializeToString())

    def _distrust(self, match_id: str, why: str) -> None:
        self._tally.unverified += 1
        self.warn(f"WARNING: match {match_id} CANNOT BE TRUSTED: {why}.")
