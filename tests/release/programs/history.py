"""Usage: history.py ADDRESS TOKEN.  Prints all that a server keeps of the past, as JSON."""

import hashlib
import json
import sys

from google.protobuf.json_format import MessageToDict

from sixgun.client import Client


def of_match(match):
    log = client.log(match.match_id)
    log.verify()
    events = b"".join(event.SerializeToString() for event in client.events(match.match_id))
    return {
        "summary": MessageToDict(match),
        "log": hashlib.sha256(log.data).hexdigest(),
        "events": hashlib.sha256(events).hexdigest(),
        "notes": [MessageToDict(note) for note in client.notes(match.match_id)],
    }


def of_ladder(name):
    """Without the ratings and their order, which a better fit may change."""
    rows = client.leaderboard(name).rows
    return {
        "rows": sorted([row.bot, row.owner, row.version, row.matches] for row in rows),
        "head_to_head": [MessageToDict(met) for met in client.head_to_head(name, "ann")],
    }


with Client(sys.argv[1], token=sys.argv[2]) as client:
    found = {
        "owner": MessageToDict(client.whoami().owner),
        "matches": {match.match_id: of_match(match) for match in client.matches()},
        "ladders": {name: of_ladder(name) for name in ("gunslingers", "outlaws", "quickdraw")},
        "tournaments": [MessageToDict(each) for each in client.tournaments()],
    }
print(json.dumps(found))
