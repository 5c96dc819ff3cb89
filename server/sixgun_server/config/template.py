"""The file that `sixgun-server init` writes. A line `#key = value` works without its `#`."""

import json

from sixgun import games
from sixgun_server.config import LadderConfig, Limits, Sandbox

_TOP = """\
# A Sixgun server's configuration. A key after a bare # shows its default, or an example.
# Paths are relative to this file. The environment overrides it: SIXGUN_PORT sets port, and
# SIXGUN_LIMITS__PAGE_SIZE sets page_size under [limits]. Restart the server after a change.

# Where the database and the admin token are kept.
#data = "sixgun-data"

# For several nodes, a database that they share. Without this it is SQLite in the data folder.
#database = "postgresql://sixgun@localhost/sixgun"

# The address that both ports listen on. "0.0.0.0" or "::" opens them to the network, and then
# needs [tls] below.
#host = "127.0.0.1"

# For bots and commands.
#port = 7600

# For the site and /metrics.
#http_port = 7680

# Allows listening beyond loopback without TLS, as behind a proxy that ends TLS for you.
#insecure = false

# Your proxies, such as ["127.0.0.1", "10.0.0.0/8"]. Limits then count each caller behind them
# apart. They must set X-Forwarded-For, for gRPC as well as for the site.
#trusted_proxies = []

# How many submitted bots this machine runs at once, each in a sandbox. It needs bubblewrap.
#slots = 0

# PEM files: the certificate with its chain, and its key.
#[tls]
#certificate = "fullchain.pem"
#key = "privkey.pem"

[site]
# Lets visitors play a house bot in their browser.
#take_a_seat = false
# How long a house bot waits before each move at a visitor's table. A race triples it.
#house_pause_seconds = 0.6
# Where the site tells bots to connect. Without this it is the page's own host, and the port above.
#address = "bots.example.org:443"
# Where the site tells authors to get the SDK: any URL that `pip install` takes.
#sdk = "git+https://example.org/sixgun.git"

# These matter only with PostgreSQL.
[cluster]
# The host name or IP address at which other nodes reach this one. Default: the host above.
#address = "10.0.0.5"
# For other nodes alone. 0 takes a free one, which they learn from the database.
#port = 0
# How long a silent node keeps its ladders.
#lease_seconds = 8
"""

_LADDERS = """
# Each [ladders.NAME] is a ladder. Once it has a match, its game, seats and options are fixed.
"""

_EXPLAINED = """\
# Seconds: free for each move, and then a bank for the match.
#clock = "{ladder.clock}"
# Whether authors' bots are "connected", "submitted" for workers to run, or "both".
#bots = "{ladder.bots}"
# They fill empty seats. With [], authors meet only each other.
#house_bots = {house_bots}
# For each bot. 0 lifts the cap.
#matches_per_hour = {ladder.matches_per_hour}
# How long a bot keeps its rank without a rated match. 0 means for ever.
#inactive_days = {ladder.inactive_days}
# When the standings freeze.
#closes = 2030-06-01T18:00:00Z
"""


def template() -> str:
    ladders = [_ladder(name, explained=name == games.NAMES[0]) for name in games.NAMES]
    sandbox = ["\n# What a submitted bot may use.\n[sandbox]\n", *_keys(Sandbox)]
    return "".join([_TOP, _LADDERS, *ladders, *sandbox, "\n[limits]\n", *_keys(Limits)])


def _keys(section: type[Limits | Sandbox]) -> list[str]:
    examples = {"runtime": '"/opt/sixgun-runtime"'}
    return [
        f"# {field.description}\n#{key} = {examples.get(key, field.default)}\n"
        for key, field in section.model_fields.items()
    ]


def _ladder(name: str, explained: bool) -> str:
    ladder, game = LadderConfig(game=name), games.get(name)
    lines = [f'\n[ladders.{name}]\ngame = "{name}"\n']
    if len(game.seats) > 1:
        lines.append(f"# From {game.seats[0]} to {game.seats[-1]}.\n#seats = {ladder.seats}\n")
    for option, word in game.option_words(game.options()).items():
        value = word if word.isdigit() else f'"{word}"'
        lines.append(f"#options.{option} = {value}\n")
    if explained:
        lines.append(_EXPLAINED.format(ladder=ladder, house_bots=json.dumps(ladder.house_bots)))
    return "".join(lines)
