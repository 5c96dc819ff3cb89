"""Bots and queries on a real node in the test's own loop."""

import asyncio
from contextlib import asynccontextmanager

from sixgun.client import Client, play_online
from sixgun.games import Bot
from sixgun_server.app.node import Node
from sixgun_server.store.accounts import accounts
from tests.client.script import RecordingReporter, until


class Noter(Bot):
    def act(self, turn):
        turn.note(f"note of {turn.match.players[turn.match.seat].bot} on turn {turn.id}")
        return turn.rng.choice(turn.legal)


class Arena:
    """Each bot `x` belongs to the owner `owner-x`."""

    def __init__(self, node):
        self.node = node
        self.address = f"127.0.0.1:{node.port}"
        self.tokens = {"": ""}
        self.tasks = []

    async def add(self, *bots):
        for bot in bots:
            owner = f"owner-{bot}"
            self.tokens[owner] = await self.node.db.write(accounts.add_owner, owner)
            self.tokens[bot] = await self.node.db.write(accounts.add_bot, owner, bot)
        await self.node.auth.refresh()

    def start(self, name, bot=Noter, **options):
        options = {"ladder": "main", "reporter": RecordingReporter(), "version": "v1"} | options
        playing = play_online(bot, server=self.address, token=self.tokens[name], **options)
        self.tasks.append(asyncio.create_task(playing))
        return self.tasks[-1]

    async def play(self, matches, *bots, **options):
        return await asyncio.gather(*(self.start(bot, matches=matches, **options) for bot in bots))

    async def hold(self, when=None):
        """Start a match of `ann` and `bob`, which stands still at a turn of ann's: the first, or
        the first for which `await when(match_id)` is true.

        Gives its id, and a coroutine function that plays it out.
        """
        held, go_on = [], asyncio.Event()

        class Holder(Noter):
            async def act(self, turn):
                if not held and (when is None or await when(turn.match.id)):
                    held.append(turn.match.id)
                    await go_on.wait()
                return super().act(turn)

        both = [self.start("ann", Holder, matches=1), self.start("bob", matches=1)]
        await until(lambda: held or [task.result() for task in both if task.done()])

        async def finish():
            go_on.set()
            await asyncio.gather(*both)

        return held[0], finish

    async def ask(self, query, name=""):
        """Run `query(client)` in a thread, with the token of a bot or an owner."""

        def run():
            with Client(self.address, token=self.tokens[name]) as client:
                return query(client)

        return await asyncio.to_thread(run)


@asynccontextmanager
async def arena_of(config, *bots):
    async with Node(config) as node:
        arena = Arena(node)
        await arena.add(*bots)
        try:
            yield arena
        finally:
            for task in arena.tasks:
                task.cancel()
            await asyncio.gather(*arena.tasks, return_exceptions=True)
