"""Refuses to send a bot that holds a token or a private key."""

import json
import re
from pathlib import Path, PurePosixPath

from sixgun.errors import BadBot
from sixgun.runtime.build_output import VENDORED_CRATE
from sixgun.runtime.contents import Contents

_TOKEN = re.compile(rb"sg_[a-z]+_[0-9a-f]{40}")
# Code that reads keys has the heading too, but no key after it. In JSON, a new line is escaped.
_KEYS = (
    re.compile(rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])+[A-Za-z0-9+/]{3}"),
    re.compile(rb"PuTTY-User-Key-File-\d: (?:ssh|ecdsa)-"),
)
_CHUNK_BYTES, _OVERLAP_BYTES = 1 << 20, 256


def refuse_credentials(contents: Contents) -> None:
    """Raise BadBot, naming the first file that holds one."""
    if _TOKEN.search(json.dumps(contents.params).encode()):
        raise BadBot("a parameter holds a Sixgun token, which a submitted bot does not need")
    remedy = "take it out" if contents.file_bot else "take it out, or add the file to `exclude`"
    for name in contents.files:
        if found := _find(contents.root / name, keys=not _is_published(contents.root, name)):
            raise BadBot(f"{name} holds {found}, so the bot was not packed: {remedy}")


def _find(path: Path, keys: bool) -> str:
    text = b""
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            # PowerShell writes UTF-16.
            text = text[-_OVERLAP_BYTES:] + chunk.replace(b"\0", b"")
            if _TOKEN.search(text):
                return "a Sixgun token"
            if keys and any(key.search(text) for key in _KEYS):
                return "a private key"
    return ""


def _is_published(root: Path, name: str) -> bool:
    """Whether a file is part of a dependency, whose keys are examples and cannot be taken out."""
    return any(
        folder.name == "node_modules" or (root / folder / VENDORED_CRATE).exists()
        for folder in PurePosixPath(name).parents[:-1]
    )
