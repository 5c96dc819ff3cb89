"""Uploading bots, choosing which version plays, and reading how they ran."""

import asyncio
import hashlib
import secrets
import tempfile
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import structlog
from sqlalchemy import Connection

from sixgun.errors import BadBot
from sixgun.runtime.archive import MAX_BYTES, MAX_FILES, unpack
from sixgun.runtime.project import find_project
from sixgun.v1.submission_service_pb2 import GetRuntimeResponse, Run, Submission
from sixgun_server import names
from sixgun_server.access import roles
from sixgun_server.callers import Caller
from sixgun_server.config import Config
from sixgun_server.errors import (
    DatabaseAway,
    Forbidden,
    Invalid,
    NotFound,
    NotNow,
    OverLimit,
    Unavailable,
)
from sixgun_server.logging_setup import where_raised
from sixgun_server.services import paging
from sixgun_server.services.accounts import AccountService
from sixgun_server.services.refresh import Refresher
from sixgun_server.services.workers import archive_parts
from sixgun_server.store.accounts import accounts, storage
from sixgun_server.store.db import revision
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import catalogue
from sixgun_server.store.submissions import archives, runs, submissions, waits, workers
from sixgun_server.store.submissions.submissions import Archive, Key
from sixgun_server.store.tournaments import notices
from sixgun_server.times import wall_ms

log = structlog.get_logger()

UPLOADS_PER_OWNER = 2
MOST_RUNS = 50
STALLED_S = 60
"""An upload that sends nothing for this long is dropped."""


class SubmissionService:
    """A bot's submissions are open to its owner's token, its own, and an admin's."""

    def __init__(
        self, config: Config, db: Database, refresher: Refresher, accounts: AccountService
    ) -> None:
        self._config, self._limits = config, config.limits
        self._db = db
        self._write = refresher.write
        self._accounts = accounts
        self._uploads = Counter[str]()
        # Checking an archive can take 500 MB of disk and seconds of a core.
        self._checking = asyncio.Semaphore(2)

    async def runtime(self) -> GetRuntimeResponse:
        return GetRuntimeResponse(
            **(await self._db.read(workers.capacity))._asdict(),
            limits=self._config.sandbox.limits(),
            archive_bytes=self._limits.submission_bytes,
            unpacked_bytes=MAX_BYTES,
            files=MAX_FILES,
        )

    async def submit(
        self,
        caller: Caller,
        named: tuple[str, str, str],
        size: int,
        parts: AsyncIterator[bytes],
        for_owner: str = "",
    ) -> Submission:
        """`named` has the ladder, the bot and the version. All is checked before any is stored."""
        if caller.admin and for_owner:
            caller = Caller(await self._db.read(accounts.find_owner, for_owner))
            log.info("submitting for an owner", owner=caller.owner)
        elif caller.admin:
            raise Forbidden("an admin's token submits only for an owner: name one with --owner")
        elif for_owner and for_owner.lower() != caller.owner.lower():
            raise Forbidden("only an admin's token can submit for another owner")
        roles.OWNER_OR_BOT.require(caller)
        owner, (ladder, bot, version) = caller.owner, named
        self._require_open(ladder)
        names.check_version(version)
        if size > self._limits.submission_bytes:
            raise OverLimit(
                f"the packed bot has {size:,} bytes, which is past the limit of "
                f"{self._limits.submission_bytes:,} (limits.submission_bytes)"
            )
        try:
            bot = await self._own_bot(caller, bot)
        except NotFound:
            roles.OWNER.require(caller)
            names.check_new_name("a bot", bot)
        key = Key(ladder, bot, version)
        self._allow_change(caller)
        if not await self._db.read(submissions.exists, key):
            await self._db.read(storage.require_room, owner, self._limits, size)
        with self._uploading(owner) as file:
            archive = Archive(secrets.token_hex(12), await _receive(parts, size, file), size)
            async with self._checking:
                await asyncio.to_thread(_check_archive, file, version)
            await self._store(owner, key, archive, file)
        log.info("bot submitted", ladder=ladder, bot=bot, version=version, bytes=size)
        return await self._db.read(self._get, key)

    async def page(
        self, caller: Caller, ladder: str, bot: str, size: int, token: str
    ) -> tuple[list[Submission], str]:
        roles.ANY_TOKEN.require(caller)
        if ladder:
            catalogue.configured(self._config, ladder)
        bot = await self._own_bot(caller, bot) if bot else caller.bot
        named = {"ladder": ladder, "bot": bot, "owner": caller.owner}
        where = {column: value for column, value in named.items() if value}
        size = paging.page_size(size, self._limits)
        after = paging.read_token(token, int, str) if token else None
        found = await self._db.read(submissions.page, where, after, size + 1)
        more = paging.page_token(*found[size - 1][1]) if len(found) > size else ""
        listed = [submission for submission, _ in found[:size]]
        await self._db.read(self._explain, listed)
        return listed, more

    async def get(self, caller: Caller, named: tuple[str, str, str]) -> Submission:
        return await self._db.read(self._get, await self._key(caller, *named))

    async def activate(self, caller: Caller, named: tuple[str, str, str]) -> Submission:
        key = await self._key(caller, *named)
        self._require_open(key.ladder)
        self._allow_change(caller)
        await self._write(submissions.activate, key)
        return await self._db.read(self._get, key)

    async def withdraw(self, caller: Caller, ladder: str, bot: str) -> None:
        key = await self._key(caller, ladder, bot, "")
        self._allow_change(caller)
        await self._write(submissions.withdraw, key.ladder, key.bot)

    async def delete(self, caller: Caller, named: tuple[str, str, str]) -> None:
        key = await self._key(caller, *named)
        self._allow_change(caller)
        await self._write(_remove, key)

    async def download(
        self, caller: Caller, named: tuple[str, str, str]
    ) -> AsyncGenerator[bytes, None]:
        archive = await self._db.read(submissions.archive_of, await self._key(caller, *named))
        async for part in archive_parts(self._db, archive.id):
            yield part

    async def runs(
        self,
        caller: Caller,
        named: tuple[str, str, str],
        match_id: str,
        only_failed: bool,
        limit: int,
    ) -> list[Run]:
        key = await self._key(caller, *named)
        if match_id:
            names.check_name("a match", match_id)
        limit = min(limit or MOST_RUNS, MOST_RUNS)
        return await self._db.read(runs.latest, key, match_id, only_failed, limit)

    async def _key(self, caller: Caller, ladder: str, bot: str, version: str) -> Key:
        roles.ANY_TOKEN.require(caller)
        # A ladder may have left the file, and its archives must still be there to delete.
        names.check_name("a ladder", ladder)
        if version:
            names.check_version(version)
        return Key(ladder, await self._own_bot(caller, bot), version)

    async def _own_bot(self, caller: Caller, name: str) -> str:
        owner, bot = await self._db.read(accounts.find_bot, name)
        if not caller.admin and owner != caller.owner:
            raise Forbidden(f"the bot {bot} is not yours")
        if caller.bot not in ("", bot):
            raise Forbidden(f"this is the token of {caller.bot}, not of {bot} or its owner")
        return bot

    def _require_open(self, name: str) -> None:
        if not catalogue.current(self._config, name).takes_submissions:
            raise NotNow(f"ladder {name} takes no submissions: use `sixgun connect`")

    def _allow_change(self, caller: Caller) -> None:
        if not caller.admin:
            self._accounts.allow_change(Caller(caller.owner))

    @contextmanager
    def _uploading(self, owner: str) -> Iterator[IO[bytes]]:
        """Yield a file with no name, so that nothing is left even if the server is killed."""
        if self._uploads[owner] >= UPLOADS_PER_OWNER:
            raise OverLimit(f"an owner may have {UPLOADS_PER_OWNER} uploads under way")
        self._uploads[owner] += 1
        try:
            with tempfile.TemporaryFile(dir=self._config.data) as file:
                yield file
        except OSError as error:
            log.error("cannot take an upload", cause=error.strerror)
            raise Unavailable("the server cannot store uploads now; its log says why") from None
        finally:
            self._uploads -= Counter([owner])

    async def _store(self, owner: str, key: Key, archive: Archive, file: IO[bytes]) -> None:
        db = self._db
        try:
            if await db.read(submissions.needs_archive, key, archive.sha256):
                file.seek(0)
                for number, _ in enumerate(range(0, archive.bytes, archives.PART_BYTES)):
                    part = await asyncio.to_thread(file.read, archives.PART_BYTES)
                    await db.write(archives.add_part, archive.id, owner, number, part)
            await self._write(self._record, owner, key, archive)
        finally:
            with suppress(DatabaseAway):
                await asyncio.shield(db.write(archives.delete_if_unused, archive.id))

    def _get(self, connection: Connection, key: Key) -> Submission:
        submission = submissions.get(connection, key)
        self._explain(connection, [submission])
        return submission

    def _explain(self, connection: Connection, found: list[Submission]) -> None:
        """Say of each submission why it waits, and whether it will play in each coming final."""
        current = {name for name, it in self._config.ladders.items() if not it.past_season}
        found = [each for each in found if each.ladder in current]
        reasons = {name: waits.reasons(connection, name) for name in {it.ladder for it in found}}
        for each in found:
            each.waiting = reasons[each.ladder].get((each.bot, each.version), "")
        notices.add_to(connection, found, wall_ms())

    def _record(self, connection: Connection, owner: str, key: Key, archive: Archive) -> None:
        limits = self._limits
        revision.bump(connection)
        try:
            accounts.own_bot(connection, owner, key.bot)
        except NotFound:
            accounts.add_bot(connection, owner, key.bot, limits.bots_per_owner)
        accounts.add_version(connection, key.bot, key.version, limits.versions_per_hour, wall_ms())
        is_whole = (
            archives.count_parts(connection, archive.id) * archives.PART_BYTES >= archive.bytes
        )
        if not is_whole and submissions.needs_archive(connection, key, archive.sha256):
            raise Unavailable("the server was held up while it stored this upload: send it again")
        submissions.add(connection, key, owner, archive, limits)


def _remove(connection: Connection, key: Key) -> None:
    revision.bump(connection)
    if not submissions.is_spare(connection, key):
        notices.require_unneeded(connection, key, wall_ms())
    submissions.remove(connection, key)


async def _receive(parts: AsyncIterator[bytes], size: int, file: IO[bytes]) -> str:
    """Fill the file, and return its SHA-256."""
    digest = hashlib.sha256()
    try:
        while file.tell() < size:
            async with asyncio.timeout(STALLED_S):
                part = await anext(parts, b"")
            if not part or file.tell() + len(part) > size:
                raise Invalid(f"the upload does not have the {size:,} bytes that its header gave")
            digest.update(part)
            await asyncio.to_thread(file.write, part)
    except TimeoutError:
        raise OverLimit(f"the upload sent nothing for the limit of {STALLED_S} s") from None
    return digest.hexdigest()


def _check_archive(file: IO[bytes], version: str) -> None:
    file.seek(0)
    with tempfile.TemporaryDirectory(prefix="sixgun-upload-") as folder:
        try:
            found = unpack(file, Path(folder)).version()
            find_project(f"{folder}/")
        except BadBot as error:
            raise Invalid(str(error).replace(str(Path(folder).resolve()), "the archive")) from None
        except (OSError, MemoryError):
            raise
        except Exception as error:
            # A worker reads it with the same code, and would only fail later.
            log.warning("an upload cannot be read", error=where_raised(error))
            kind = type(error).__name__
            raise Invalid(f"the archive or its bot.toml cannot be read ({kind})") from None
    if found != version:
        raise Invalid(f"the archive holds version {found}, not {version}: did a file change?")
