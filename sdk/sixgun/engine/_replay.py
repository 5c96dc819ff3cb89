"""Playing a log's records back through the referee, and checking each against it."""

from sixgun import games
from sixgun.engine._referee import Referee, Step
from sixgun.errors import BadLog, SixgunError
from sixgun.games.chance import NONCE_BYTES, SECRET_BYTES, commitment
from sixgun.v1 import log_pb2
from sixgun.v1.log_pb2 import Header, LogRecord


def referee_for(header: Header, secret: bytes) -> Referee:
    """A stepwise referee for a stored header, which is checked first."""
    try:
        game = games.get(header.game)
        if not 1 <= header.rules_version <= game.rules_version:
            raise BadLog(
                f"played under version {header.rules_version} of the {game.name} rules, "
                f"and this Sixgun knows up to {game.rules_version}: upgrade it"
            )
        game.check_seats(len(header.players))
        options = getattr(header.options, game.name)
        if header.options.WhichOneof("game") != game.name or game.settle(options) != options:
            raise BadLog(f"altered: the options are not those of a {game.name} match")
    except SixgunError as error:
        raise BadLog(str(error)) from None
    if [len(nonce) for nonce in header.nonces] != [NONCE_BYTES] * len(header.players):
        raise BadLog("altered: there is not one whole nonce for each seat")
    if len(secret) != SECRET_BYTES or commitment(secret) != header.commitment:
        raise BadLog("altered: the secret does not match the commitment")
    return Referee(header, secret, stepwise=True)


def replay(referee: Referee, record: LogRecord, stored: bytes, number: int) -> Step:
    """Feed the referee a record's input, and demand that very record back. The opening is 1."""
    try:
        step = _feed(referee, record, number)
    except SixgunError as error:
        raise BadLog(f"altered: record {number} cannot be replayed: {error}") from None
    # Another writer may spell the same record in other bytes.
    if step.logged != stored and step.records != [record]:
        raise BadLog(f"altered: record {number} is not what the rules give")
    return step


def _feed(referee: Referee, record: LogRecord, number: int) -> Step:
    kind = record.WhichOneof("kind")
    if number == 1:
        return referee.begin()
    if referee.result is not None:
        raise BadLog("the match was over")
    if kind == "voiding":
        return referee.void(record.voiding.reason, record.voiding.at_ms)
    decision = record.decision
    if (seat := referee.forfeit_due()) is not None:
        return referee.stand_in(seat, decision.at_ms, Step())
    if kind == "resignation" and record.resignation.seat < len(referee.header.players):
        return referee.resign(record.resignation.seat, record.resignation.at_ms)
    if kind != "decision" or decision.seat not in referee.turns:
        raise BadLog("it is out of turn")
    if decision.cause == log_pb2.CAUSE_TIMEOUT:
        failed_after_us = decision.think_us if decision.failed else None
        return referee.time_out(decision.seat, decision.at_ms, failed_after_us)
    move = referee.game.action_id(getattr(decision.action, referee.game.name))
    return referee.play(decision.seat, move, decision.at_ms, decision.think_us)
