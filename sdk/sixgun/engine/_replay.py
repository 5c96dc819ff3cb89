"""Playing a log's records back through the referee, and checking each against it."""

from sixgun.engine._envelopes import unwrap
from sixgun.engine._referee import Referee, Step
from sixgun.engine._versions import check_rules
from sixgun.errors import BadLog, SixgunError
from sixgun.games.chance import NONCE_BYTES, SECRET_BYTES, commitment
from sixgun.v1 import log_pb2
from sixgun.v1.log_pb2 import Header, LogRecord


def referee_for(header: Header, secret: bytes) -> Referee:
    """Check a stored header, and return a stepwise referee. Raises NewerRules or BadLog."""
    check_rules(header)
    if [len(nonce) for nonce in header.nonces] != [NONCE_BYTES] * len(header.players):
        raise BadLog("altered: there is not one whole nonce for each seat")
    if len(secret) != SECRET_BYTES or commitment(secret) != header.commitment:
        raise BadLog("altered: the secret does not match the commitment")
    return Referee(header, secret, stepwise=True)


def replay(referee: Referee, record: LogRecord, stored: bytes, number: int) -> Step:
    """Play a record's input, and check that the referee writes that record. The opening is 1."""
    try:
        step = _feed(referee, record, number)
    except SixgunError as error:
        raise BadLog(f"altered: record {number} cannot be replayed: {error}") from None
    # Another writer may encode the same record in other bytes.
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
        return referee.replay_resignation(record.resignation.seat, record.resignation.at_ms)
    if kind != "decision" or decision.seat not in referee.turns:
        raise BadLog("it is out of turn")
    if decision.cause == log_pb2.CAUSE_TIMEOUT:
        failed_after_us = decision.think_us if decision.failed else None
        return referee.time_out(decision.seat, decision.at_ms, failed_after_us)
    move = referee.game.action_id(unwrap(referee.game, decision.action))
    return referee.play(decision.seat, move, decision.at_ms, decision.think_us)
