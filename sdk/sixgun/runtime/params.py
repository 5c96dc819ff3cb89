"""A bot's parameters: writing them after its name, and checking them against their defaults."""

import inspect
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from sixgun.errors import BadBot
from sixgun.games import AnyBot, Bot

Params = Mapping[str, Any]

SEPARATOR = re.compile(r",(?=\s*[^\W\d][\w-]*\s*=)")
"""A comma that starts a parameter. Any other belongs to a path or a value."""

_KINDS: dict[type, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list such as [1, 2]",
    tuple: "a list such as [1, 2]",
}


def parse_params(bot: str, pairs: list[str]) -> dict[str, str]:
    params = {}
    for pair in pairs:
        name, _, value = (part.strip() for part in pair.partition("="))
        if name in params:
            raise BadBot(f"{bot}: the parameter {name} is given twice")
        params[name] = value
    return params


def format_params(params: Params) -> str:
    """Return what follows a bot's name, such as ",caution=0.4,depth=3"."""
    text = ""
    for name, value in params.items():
        # NumPy's scalars and arrays have tolist.
        word = value if isinstance(value, str) else json.dumps(value, default=lambda v: v.tolist())
        if SEPARATOR.search(word) or word != word.strip():
            raise BadBot(f"the parameter {name} cannot be written after a bot's name: {word!r}")
        text += f",{name}={word}"
    return text


def class_defaults(bot: type[AnyBot]) -> dict[str, Any]:
    """Return a Python bot's parameters: its public class attributes that hold plain values."""
    defaults = {}
    for parent in reversed(bot.__mro__):
        annotations = inspect.get_annotations(parent)
        for name, value in vars(parent).items():
            if name.startswith("_") or hasattr(Bot, name):
                continue
            if type(value) is int and annotations.get(name) in (float, "float"):
                value = float(value)
            if value is None or isinstance(value, tuple(_KINDS)):
                defaults[name] = value
    return defaults


def changed_params(bot: str, given: Params, defaults: Params) -> dict[str, Any]:
    """Convert each given value to its default's type, and return those that differ from it."""
    changed = {}
    for name, value in given.items():
        if name not in defaults:
            close = get_close_matches(name, defaults, 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            known = f"its parameters are {', '.join(defaults)}" if defaults else "it has none"
            raise BadBot(f"{bot} has no parameter {name!r}: {known}{hint}")
        converted = _convert(value, defaults[name])
        if converted is NotImplemented:
            kind = next(
                (words for kind, words in _KINDS.items() if isinstance(defaults[name], kind)),
                "a plain value",
            )
            raise BadBot(
                f"{bot}: the parameter {name} takes {kind}, "
                f"as its default {defaults[name]!r} is, not {value!r}"
            )
        if converted != defaults[name]:
            changed[name] = converted
    return changed


def _convert(value: Any, default: Any) -> Any:
    """Return NotImplemented if the value does not fit. A default of None takes any JSON value."""
    if isinstance(default, str):
        return value if isinstance(value, str) else NotImplemented
    if isinstance(value, str):
        value = _parse(value)
    if isinstance(value, float) and not math.isfinite(value):
        return NotImplemented
    if default is None:
        return value
    if isinstance(default, list | tuple):
        kind = list if isinstance(default, list) else tuple
        return kind(value) if isinstance(value, list | tuple) else NotImplemented
    if isinstance(default, bool):
        return bool(value) if value in (0, 1) else NotImplemented
    if isinstance(value, bool) or not isinstance(value, int | float):
        return NotImplemented
    with suppress(OverflowError):
        if isinstance(default, float):
            return float(value)
    return int(value) if isinstance(default, int) and value == int(value) else NotImplemented


def _parse(text: str) -> Any:
    if text.lower() in (words := {"true": True, "false": False, "none": None}):
        return words[text.lower()]
    for parse in (int, float, json.loads):
        with suppress(ValueError, RecursionError):
            return parse(text)
    return text
