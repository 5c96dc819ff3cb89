"""Page sizes, and page tokens that hold the key at which the next page starts."""

import base64
import json
from typing import Any

from sixgun_server.config import Limits
from sixgun_server.errors import Invalid

DEFAULT_PAGE_SIZE = 100
_TOKEN_CHARACTERS = 1000


def page_size(asked: int, limits: Limits) -> int:
    return min(asked if asked > 0 else DEFAULT_PAGE_SIZE, limits.page_size)


def page_token(*key: int | str) -> str:
    return base64.urlsafe_b64encode(json.dumps(key, separators=(",", ":")).encode()).decode()


def read_token(token: str, *kinds: type[int] | type[str]) -> tuple[Any, ...]:
    """Return the key in a token. Its parts must be of these kinds, and safe in a query."""
    try:
        key = json.loads(base64.urlsafe_b64decode(token[:_TOKEN_CHARACTERS]))
    except (ValueError, RecursionError):
        key = None
    if not (isinstance(key, list) and tuple(map(type, key)) == kinds and all(map(_fits, key))):
        raise Invalid("the page token is not one that this query gave out")
    return tuple(key)


def _fits(part: int | str) -> bool:
    return part.isprintable() if isinstance(part, str) else 0 <= part < 1 << 63
