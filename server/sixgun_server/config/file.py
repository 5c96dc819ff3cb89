"""Reads the configuration. The environment overrides the file, and flags override both."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sixgun_server.config import Cluster, Config, LadderConfig, Limits, Sandbox, Site, Tls
from sixgun_server.errors import CannotStart

DEFAULT_FILE = Path("sixgun.toml")

_PREFIX = "SIXGUN_"
_SECTIONS: dict[str, type[BaseModel]] = {
    "cluster": Cluster,
    "ladders": LadderConfig,
    "limits": Limits,
    "sandbox": Sandbox,
    "site": Site,
    "tls": Tls,
}
_REASONS = {
    "missing": "this key is required",
    "dict_type": "should be a table",
    "model_type": "should be a table",
    "list_type": 'should be a list, such as ["one", "another"]',
    "string_type": "should be text in quotes",
    "path_type": "should be a path in quotes",
    "timezone_aware": "should be a time with its offset, such as 2030-06-01T18:00:00Z",
}

Key = tuple[str, ...]
Table = dict[str, Any]


def load_config(path: Path | None, *, defaults: Table | None = None, **flags: object) -> Config:
    """Build the configuration. The file overrides `defaults`, and a flag of None is not given.

    With no path, the file is SIXGUN_CONFIG, or else ./sixgun.toml if it exists. A command that
    brings its own defaults reads only a file that it is told to.
    """
    if path is None and defaults is None:
        path = _default_file()
    values = _plain(defaults or {})
    if path is not None:
        written = _read(path)
        if "ladders" in written:
            values.pop("ladders", None)
        values = _merged({"data": str(path.parent / Config().data)} | values, written)
    values.setdefault("ladders", _plain(Config().ladders))

    given = [(f"--{key.replace('_', '-')}", (key,), value) for key, value in flags.items()]
    sources: dict[Key, str] = {}
    for source, key, value in (*_environment(values), *given):
        if value is not None:
            sources[key] = source
            for part in reversed(key[1:]):
                value = {part: value}
            values = _merged(values, {key[0]: value})
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        # A misspelt key also leaves one missing, and the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise CannotStart(_explain(first, sources, path)) from None


def _default_file() -> Path | None:
    if named := os.environ.get("SIXGUN_CONFIG"):
        return Path(named)
    return DEFAULT_FILE if DEFAULT_FILE.exists() else None


def _read(path: Path) -> Table:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CannotStart(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise CannotStart(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise CannotStart(f"{path} is not valid TOML: {error}") from None
    tls = values.get("tls")
    runtime = values.get("sandbox"), "runtime"
    for table, key in ((values, "data"), (tls, "certificate"), (tls, "key"), runtime):
        if isinstance(table, dict) and isinstance(table.get(key), str):
            # In double quotes, TOML reads C:\temp as having a tab in it.
            if any(character < " " for character in table[key]):
                raise CannotStart(f"{path}: {key}: put a path with backslashes in 'single quotes'")
            table[key] = str(path.parent / os.path.expanduser(table[key]))  # noqa: PTH111
    database = values.get("database")
    if isinstance(database, str) and database.startswith("sqlite:///"):
        values["database"] = f"sqlite:///{path.parent / database.removeprefix('sqlite:///')}"
    return values


def _environment(values: Table) -> Iterator[tuple[str, Key, object]]:
    """Yield each variable's name, key and value. SIXGUN_LIMITS__PAGE_SIZE sets limits.page_size."""
    ladders = values["ladders"] if isinstance(values["ladders"], dict) else {}
    for name, text in sorted(os.environ.items()):
        if not name.startswith(_PREFIX):
            continue
        key = name.removeprefix(_PREFIX).lower().split("__")
        if len(key) == 1 and not _is_server_key(key[0]):
            continue
        if key[0] == "ladders" and len(key) > 1 and key[1] not in ladders:
            # A shell allows no hyphen in a variable's name.
            key[1] = {ladder.replace("-", "_"): ladder for ladder in ladders}.get(key[1], key[1])
        if key[-1] in ("house_bots", "trusted_proxies"):
            yield name, tuple(key), text.replace(",", " ").split()
        elif text.strip():
            yield name, tuple(key), text.strip()


def _is_server_key(word: str) -> bool:
    """Return whether a variable is a key or a near miss of one. Clients share the prefix."""
    as_long = [key for key in Config.model_fields if abs(len(key) - len(word)) <= 1]
    near = get_close_matches(word, as_long, cutoff=0.75)
    return bool(near) or word.partition("_")[0] in _SECTIONS


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    return value


def _merged(under: Table, over: Table) -> Table:
    merged = under | over
    for key in under.keys() & over.keys():
        if isinstance(under[key], dict) and isinstance(over[key], dict):
            merged[key] = _merged(under[key], over[key])
    return merged


def _explain(error: ErrorDetails, sources: dict[Key, str], path: Path | None) -> str:
    key = tuple(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        reason = _unknown(key)
    else:
        said = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
        reason = _REASONS.get(error["type"], said)
    source = next((name for at, name in sources.items() if at[: len(key)] == key), path)
    return f"{source or 'configuration'}: {'.'.join(key)}: {reason}"


def _unknown(key: Key) -> str:
    known: Iterable[str] = (_SECTIONS[key[0]] if len(key) > 1 else Config).model_fields
    if len(key) > 1 and key[-1] in Config.model_fields:
        return "this key belongs at the top of the file, above every [table]"
    if len(key) == 1 and (homes := [n for n, s in _SECTIONS.items() if key[0] in s.model_fields]):
        return f"this key belongs under [{homes[0].replace('ladders', 'ladders.NAME')}]"
    if near := get_close_matches(key[-1].lower(), known, 1):
        return f"unknown key; did you mean {near[0]}?"
    return f"unknown key; the keys here are {', '.join(known)}"
