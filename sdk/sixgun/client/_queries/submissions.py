"""The calls of SubmissionService."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO

import grpc

from sixgun import games
from sixgun.client._errors import ServerError, translate
from sixgun.client._queries.accounts import AccountCalls
from sixgun.client._queries.ladders import LadderCalls
from sixgun.errors import BadSetup
from sixgun.runtime.archive import pack, unpack
from sixgun.runtime.contents import Contents
from sixgun.runtime.project import find_project
from sixgun.sandbox.packing import contents_of, ready_to_send
from sixgun.v1 import submission_service_pb2 as pb
from sixgun.v1.submission_service_pb2_grpc import SubmissionServiceStub

_PART_BYTES = 60_000
"""Small, since the operator sets the largest message."""
_SLOWEST_BYTES_PER_S = 20_000


class SubmissionCalls(LadderCalls, AccountCalls):
    """`name` is a bot's name on the server. Its owner's token will do, its own, or an admin's."""

    @cached_property
    def _submissions(self) -> SubmissionServiceStub:
        return SubmissionServiceStub(self._channel)

    def submit(
        self,
        bot: str,
        *,
        ladder: str,
        name: str = "",
        owner: str = "",
        trust: bool = False,
        on_files: Callable[[dict[str, int]], object] | None = None,
    ) -> pb.Submission:
        """Pack a file, folder or zip, and upload it. Repeating this is harmless.

        `name` defaults to the token's only bot, and a new name adds a bot. An admin may submit for
        an `owner`. That bot, like a downloaded one, is loaded only in the sandbox, unless you
        `trust` it. `on_files` gets the size of each file before any is sent.
        """
        return self._submit(bot, ladder, name, owner, trust, on_files)[0]

    def _submit(
        self,
        bot: str,
        ladder: str,
        name: str,
        owner: str,
        trust: bool,
        on_files: Callable[[dict[str, int]], object] | None,
    ) -> tuple[pb.Submission, Contents]:
        terms = self.ladder(ladder)
        if terms.bots not in ("submitted", "both"):
            raise BadSetup(f"ladder {terms.name} takes no submissions: use `sixgun connect`")
        name = name or self._only_bot()
        project = find_project(bot)
        project = replace(project, untrusted=not trust and (project.untrusted or bool(owner)))
        contents = contents_of(project, games.get(terms.game))
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as archive:
            contents = ready_to_send(
                bot,
                contents,
                lambda: self.sandbox_runtime().runtimes,
                Path(scratch),
                trusted=not project.untrusted,
            )
            if on_files is not None:
                paths = {file: contents.root / file for file in contents.files}
                paths |= {wheel.name: wheel for wheel in contents.wheels}
                on_files({file: path.stat().st_size for file, path in paths.items()})
            pack(contents, archive)
            key = _key(ladder, name, contents.version())
            return self._upload(key, archive, owner), contents

    def submissions(self, ladder: str = "", name: str = "") -> Iterator[pb.Submission]:
        """The token's own, newest first."""
        request = pb.ListSubmissionsRequest(ladder=ladder, bot=name)
        for page in self._pages(self._submissions.ListSubmissions, request):
            yield from page.submissions

    def submission(self, ladder: str, name: str, version: str) -> pb.Submission:
        """One submission, with all that its validation printed."""
        request = pb.GetSubmissionRequest(key=_key(ladder, name, version))
        return self._call(self._submissions.GetSubmission, request).submission

    def submission_runs(
        self,
        ladder: str,
        name: str,
        *,
        version: str = "",
        match_id: str = "",
        only_failed: bool = False,
        limit: int = 0,
    ) -> list[pb.Run]:
        """What a bot printed and used in its latest matches, newest first."""
        key = _key(ladder, name, version)
        request = pb.ListRunsRequest(
            key=key, match_id=match_id, only_failed=only_failed, limit=limit
        )
        return list(self._call(self._submissions.ListRuns, request).runs)

    def activate_submission(self, ladder: str, name: str, version: str) -> pb.Submission:
        request = pb.ActivateSubmissionRequest(key=_key(ladder, name, version))
        return self._call(self._submissions.ActivateSubmission, request).submission

    def withdraw_submission(self, ladder: str, name: str) -> None:
        """Give the bot no more matches on the ladder. Its versions stay stored."""
        request = pb.WithdrawSubmissionRequest(ladder=ladder, bot=name)
        self._call(self._submissions.WithdrawSubmission, request)

    def delete_submission(self, ladder: str, name: str, version: str) -> None:
        request = pb.DeleteSubmissionRequest(key=_key(ladder, name, version))
        self._call(self._submissions.DeleteSubmission, request)

    def download_submission(self, ladder: str, name: str, version: str, folder: str | Path) -> None:
        """Unpack a submission into a new folder, which then names that version as a bot."""
        if (folder := Path(folder)).exists() and (folder.is_file() or any(folder.iterdir())):
            raise BadSetup(f"{folder} is there already: name a new folder")
        expected, digest = self.submission(ladder, name, version).archive_sha256, hashlib.sha256()
        request = pb.DownloadSubmissionRequest(key=_key(ladder, name, version))
        with tempfile.TemporaryFile() as archive:
            for part in self._stream(self._submissions.DownloadSubmission, request):
                digest.update(part.data)
                archive.write(part.data)
            if digest.hexdigest() != expected:
                raise ServerError("the archive that the server sent does not match its digest")
            archive.seek(0)
            unpack(archive, folder)

    def sandbox_runtime(self) -> pb.GetRuntimeResponse:
        """The languages, packages, limits and slots that the server has for submitted bots."""
        return self._call(self._submissions.GetRuntime, pb.GetRuntimeRequest())

    def _only_bot(self) -> str:
        me = self.whoami()
        names = [me.bot] if me.bot else [bot.name for bot in me.owner.bots]
        if len(names) != 1:
            choices = f"one of {', '.join(names)}, or " if names else ""
            raise BadSetup(f"name the bot with --as: {choices}a new name")
        return names[0]

    def _upload(self, key: pb.SubmissionKey, archive: IO[bytes], owner: str = "") -> pb.Submission:
        size = archive.tell()
        archive.seek(0)

        def requests() -> Iterator[pb.SubmitRequest]:
            header = pb.SubmitRequest.Header(key=key, archive_bytes=size, owner=owner)
            yield pb.SubmitRequest(header=header)
            # After a refusal, gRPC's thread may come back here when the file has been closed.
            with suppress(ValueError):
                for data in iter(partial(archive.read, _PART_BYTES), b""):
                    yield pb.SubmitRequest(data=data)

        timeout = self._timeout + size / _SLOWEST_BYTES_PER_S
        try:
            reply = self._submissions.Submit(requests(), metadata=self._metadata, timeout=timeout)
        except grpc.RpcError as error:
            raise translate(error, self._address) from None
        return reply.submission


def _key(ladder: str, name: str, version: str) -> pb.SubmissionKey:
    return pb.SubmissionKey(ladder=ladder, bot=name, version=version)
