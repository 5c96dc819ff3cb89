"""Reads a bot folder's `bot.toml`."""

import json
import re
import shlex
import tomllib
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from sixgun.errors import BadBot

FILE_NAME = "bot.toml"

_KEYS = ("bot", "run", "build", "exclude", "include", "format", "params")
_MAX_BYTES = 1 << 20
_LOOKALIKES = {"\xa0": "a no-break space", "\u201c": "a curly quotation mark"}


@dataclass(frozen=True)
class BotToml:
    bot: str = ""
    run: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    format: str = "json"
    params: dict[str, Any] = field(default_factory=dict)


def read_bot_toml(path: Path) -> BotToml:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise ValueError("it is larger than the limit of 1 MiB")
        return _checked(tomllib.loads(data.decode("utf-8-sig")))
    except OSError as error:
        raise BadBot(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadBot(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadBot(f"{path} is not valid TOML: {error}{_pasted(data)}") from None
    except ValueError as error:
        raise BadBot(f"{path}: {error}") from None


def _pasted(data: bytes) -> str:
    """Name a character that a word processor or a web page puts in, and that looks right."""
    found = [what for text, what in _LOOKALIKES.items() if text.encode() in data]
    return f". It holds {found[0]}: type that again" if found else ""


def _checked(table: dict[str, Any]) -> BotToml:
    for key in table:
        if key not in _KEYS:
            close = get_close_matches(key.lower(), _KEYS, 1)
            hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(_KEYS)}"
            raise ValueError(f"unknown key {key!r}; {hint}")
    params = table.get("params", {})
    if not isinstance(params, dict):
        raise ValueError("params must be a table: write [params], then NAME = VALUE lines")
    if ("bot" in table) == ("run" in table):
        misplaced = ", above [params]" if params.keys() & {"bot", "run"} else ""
        raise ValueError(
            'give either bot = "main.py" for a Python bot, '
            f'or run = ["node", "bot.js"] for a program{misplaced}'
        )
    bot = table.get("bot", "")
    if "bot" in table and not (isinstance(bot, str) and bot.strip() and bot.isprintable()):
        raise ValueError(f'bot must be text such as "main.py" or "main.py:Class", not {bot!r}')
    if "run" in table and table["run"] == []:
        raise ValueError('run is empty: name a program, as in run = ["node", "bot.js"]')
    wire_format = table.get("format", "protobuf" if bot else "json")
    if wire_format not in ("json", "protobuf"):
        raise ValueError(f'format is "json" or "protobuf", not {wire_format!r}')
    for name, value in params.items():
        _check_param(name, value)
    return BotToml(
        bot=bot.strip(),
        run=_words(table, "run"),
        build=_words(table, "build"),
        exclude=_words(table, "exclude"),
        include=_words(table, "include"),
        format=wire_format,
        params=params,
    )


def _words(table: dict[str, Any], key: str) -> tuple[str, ...]:
    words = table.get(key, [])
    if isinstance(words, str):
        meant = [words] if key in ("exclude", "include") else shlex.split(words)
        raise ValueError(f"{key} must be a list: write {key} = {json.dumps(meant)}")
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError(f"{key} must be a list of quoted words, not {words!r}")
    if any("\0" in word for word in words) or (words and not words[0].strip()):
        raise ValueError(f"{key} holds a word that is empty or has a NUL character")
    return tuple(words)


def _check_param(name: str, value: object) -> None:
    if not re.fullmatch(r"[^\W\d][\w-]*", name):
        raise ValueError(f"{name!r} cannot name a parameter: use letters, digits, _ and -")
    if name in ("build", "exclude", "run") and isinstance(value, list):
        raise ValueError(f"{name} is below [params], where it would be a parameter: move it up")
    try:
        json.dumps(value, allow_nan=False)
        plain = not isinstance(value, dict)
    except (TypeError, ValueError):
        plain = False
    if not plain:
        raise ValueError(f"the parameter {name} must be a number, text, true, false or a list")
