"""A replay as one file, which needs no server and can load nothing."""

import gzip
import hashlib
import html
import json
import re
from base64 import b64encode
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from sixgun.errors import SixgunError
from sixgun.match import MatchLog
from sixgun.support.text import printable
from sixgun.v1.log_pb2 import Note
from sixgun.viewer._data import notes_data, voided
from sixgun.viewer._files import STATIC, scripts, stylesheets
from sixgun.viewer._replay import Replay, opened

STANDALONE_LIMIT = 10_000
"""The most decisions in one file, which holds every viewer's table after each of them."""

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: {names}</title>
<style>{style}</style>
</head>
<body>
<main class="page">
<header class="page-head replay-head">
<h1>{title}</h1>
<p class="muted">{names}</p>
<p class="eyebrow">Sixgun replay</p>
</header>
{notice}<div id="viewer">
<p class="notice" role="status">Loading the replay… <noscript>It needs JavaScript.</noscript></p>
</div>
</main>
<script type="application/json" id="replay">{data}</script>
<script>{script}</script>
</body>
</html>
"""
_VOID = '<p class="notice bad">This match is void: <bdi>{}</bdi></p>\n'


def standalone_page(
    log: MatchLog | bytes, notes: Iterable[Note] = (), *, void_reason: str | None = None
) -> str:
    """HTML to save as UTF-8. Whoever gets the file can read the notes and download the log.

    A log does not record a later void, so pass `MatchSummary.void_reason` for a void match.
    """
    whole, _ = opened(log)
    decisions = (record for record in whole.records() if record.HasField("decision"))
    if any(True for _ in islice(decisions, STANDALONE_LIMIT, None)):
        raise SixgunError(
            f"a replay page holds at most {STANDALONE_LIMIT:,} decisions, and this match has more: "
            "replay it as text, or on its server's site"
        )
    replay = Replay(log)
    summary = voided(replay.summary(), void_reason)
    pages = range(replay.page_count)
    data = {
        "summary": summary,
        "notes": notes_data(notes),
        "log": _packed(whole.data),
        "pages": {
            viewer: [_packed(_json(replay.page(viewer, page)).encode()) for page in pages]
            for viewer in replay.viewers
        },
    }
    style = _joined(stylesheets(whole.game).values())
    script = _joined([*scripts(whole.game).values(), STATIC / "standalone.js"])
    return _PAGE.format(
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; "
        f"style-src {_hash(style)}; script-src {_hash(script)}",
        title=html.escape(summary["title"]),
        names=html.escape(" · ".join(summary["names"])),
        notice="" if void_reason is None else _VOID.format(html.escape(printable(void_reason))),
        style=style,
        script=script,
        # With no "<" in it, nothing in a name or a note can end the element.
        data=_json(data).replace("<", r"\u003c"),
    )


def _json(data: object) -> str:
    return json.dumps(data, separators=(",", ":"))


def _packed(data: bytes) -> str:
    return b64encode(gzip.compress(data, mtime=0)).decode()


def _joined(files: Iterable[Path]) -> str:
    """Join scripts or styles for one element, which nothing in a plug-in's strings may end."""
    source = "\n".join(file.read_text(encoding="utf-8-sig") for file in files)
    return re.sub(r"<(?=/script|/style|!--)", r"<\\", source, flags=re.IGNORECASE)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
