"""What local and online play share in calling a bot: its hooks, its answers and its faults."""

import os
import traceback
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path

from google.protobuf import text_format
from google.protobuf.message import Message

from sixgun.errors import IllegalAction, MalformedAction
from sixgun.games import AnyGame, AnyTurn

BOT_ERRORS = (Exception, SystemExit)
"""What a bot may raise without ending the process."""

_CALLERS = (
    f"{Path(__file__).parent}{os.sep}",
    *(f"{Path(traceback.__file__).with_name(name)}{os.sep}" for name in ("asyncio", "concurrent")),
    "<frozen",
    "sixgun/",  # A compiled module's frames have relative paths.
)
"""Where the code that calls a bot lives. Its frames would only bury the bot's own."""


def in_event_loop() -> bool:
    """As every cell of a notebook is."""
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def legal_move(turn: AnyTurn, answer: object) -> int:
    """The id of a bot's answer. Raises IllegalAction with words for the bot's author."""
    game = turn.match.game
    try:
        move = game.action_id(answer)
    except MalformedAction as error:
        why = f"but {error}"
        if answer is None:
            why = "not an action: is a `return` missing?"
        elif isinstance(answer, Integral):
            why = "not an action: for a move's id, return turn.action(id)"
        raise IllegalAction(f"it returned {_shown(answer)}, {why}") from None
    if move not in turn.moves:
        choices = "; ".join(map(str, turn.legal[:4])) + ("; ..." if len(turn.moves) > 4 else "")
        raise IllegalAction(
            f'it returned "{game.describe_action(answer)}", which is not legal now '
            f"({len(turn.moves)} legal: {choices})"
        )
    return move


def describe_illegal(game: AnyGame, move: int, moves: Sequence[int]) -> str:
    """Say that a program answered with a move that is not among the legal ones."""
    what = f'"{game.action(move)}"' if move < game.action_count else "no action of this game"
    ids = ", ".join(map(str, moves[:8])) + (", ..." if len(moves) > 8 else "")
    return f"it answered {move} ({what}), which is not among the turn's legal_ids: {ids}"


def batch_answers(turns: list[AnyTurn], answers: object) -> list[object]:
    """What `act_batch` returned, as one answer for each turn."""
    try:
        listed: list[object] = list(answers)  # type: ignore[call-overload]
    except TypeError:
        raise IllegalAction(f"act_batch returned {_shown(answers)}, not a list") from None
    if len(listed) != len(turns):
        raise IllegalAction(f"act_batch returned {len(listed)} actions for {len(turns)} turns")
    return listed


def explain(error: BaseException) -> str:
    """A fault for the bot's author: the traceback from their own code on, or else one line."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_CALLERS):
        frames = frames.tb_next
    if frames is None and isinstance(error, IllegalAction):
        return str(error)
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _shown(answer: object) -> str:
    if isinstance(answer, Message):
        return f"{type(answer).__name__}({text_format.MessageToString(answer, as_one_line=True)})"
    return repr(answer)[:200]
