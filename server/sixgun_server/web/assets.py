"""The static files, the viewer's and the site's own, held in memory."""

import gzip
import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sixgun import viewer

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Asset(NamedTuple):
    media_type: str
    digest: str
    plain: bytes
    zipped: bytes


@cache
def assets() -> dict[str, Asset]:
    found = {}
    for prefix, folder in (("viewer", viewer.STATIC), ("site", Path(__file__).with_name("static"))):
        for file in folder.rglob("*"):
            if media_type := _MEDIA_TYPES.get(file.suffix):
                data = file.read_bytes()
                digest = hashlib.sha256(data).hexdigest()[:12]
                name = f"{prefix}/{file.relative_to(folder).as_posix()}"
                found[name] = Asset(media_type, digest, data, gzip.compress(data, 6, mtime=0))
    return found


def asset_url(name: str) -> str:
    """Return an address that changes with the file, so that a browser may cache it for good."""
    return f"/static/{name}?v={assets()[name].digest}"
