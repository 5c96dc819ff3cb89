"""Times one page of finished matches for many mixes of filters, on SQLite.

python -m benchmarks.listing [MATCHES]
"""

import gc
import sys
import time
from itertools import combinations, count
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from sixgun_server.store.db.database import Database
from sixgun_server.store.matches import archive, history
from tests.server.store.test_history import UNRATED, VALUES, made_up

COMMON = VALUES | {"version": "v1", "opponent": "b3", "until_ms": 1 << 40}
ABSENT = {name: "absent" for name, value in COMMON.items() if isinstance(value, str)}


def filters():
    """Every mix of up to three and all at once, each also with one value that nothing has."""
    for size in (0, 1, 2, 3, len(COMMON)):
        for names in combinations(COMMON, size):
            if "bot" in names or not {"version", "opponent"} & set(names):
                values = {name: COMMON[name] for name in names}
                yield history.Filter(**values)
                for name in ABSENT.keys() & names:
                    yield history.Filter(**values | {name: ABSENT[name]})
    for more in ({}, {"bot": "b2"}, {"owner": "house:"}, {"ladder": "duel", "opponent": "b3"}):
        yield history.Filter(**more, rated=True, unrated=UNRATED)
        yield history.Filter(**more, forfeited=True)


def measure(database, matches):
    times = count()
    database.transact(archive.index, list(made_up(matches, Random(1), lambda _: next(times))))
    # As the server does.
    gc.freeze()
    for wanted in filters():
        for after in (None, history.Cursor(matches // 2, "", 0)):
            began = time.process_time()
            database.transact(history.list_matches, wanted, after, 100)
            yield (time.process_time() - began) * 1000


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        database = Database.open(Path(folder))
        pages = list(measure(database, int(sys.argv[1]) if sys.argv[1:] else 100_000))
        database.close()
    print(f"{len(pages)} pages: median {median(pages):.0f} ms of CPU, worst {max(pages):.0f} ms")
