"""The static files, held in memory: the site's own, the viewer's, and each game's table."""

import gzip
import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sixgun import games, viewer

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Asset(NamedTuple):
    media_type: str
    digest: str
    plain: bytes
    zipped: bytes


def find_asset(name: str) -> Asset | None:
    files = _shared_files()
    match name.split("/"):
        case ["viewer", "games", game, _] if game in games.NAMES:
            table = viewer.stylesheets(games.get(game)) | viewer.scripts(games.get(game))
            files = {f"viewer/{served_as}": file for served_as, file in table.items()}
    return _load(files[name]) if name in files else None


def asset_url(name: str) -> str:
    """Return an address that changes with the file, so that a browser may cache it for good."""
    asset = find_asset(name)
    assert asset is not None, name
    return f"/static/{name}?v={asset.digest}"


@cache
def _shared_files() -> dict[str, Path]:
    folders = {"viewer": viewer.STATIC, "site": Path(__file__).with_name("static")}
    return {
        f"{prefix}/{file.name}": file
        for prefix, folder in folders.items()
        for file in folder.iterdir()
        if file.suffix in _MEDIA_TYPES
    }


@cache
def _load(file: Path) -> Asset:
    data = file.read_bytes()
    digest = hashlib.sha256(data).hexdigest()[:12]
    return Asset(_MEDIA_TYPES[file.suffix], digest, data, gzip.compress(data, 6, mtime=0))
