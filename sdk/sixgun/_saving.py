"""A log on disk, with its owner's notes in a file beside it."""

from collections.abc import Iterable
from pathlib import Path

from google.protobuf.message import DecodeError

from sixgun.errors import BadLog
from sixgun.support.files import whole_file
from sixgun.v1.log_pb2 import Note, Notes


def notes_path(log_path: Path) -> Path:
    return log_path.with_name(log_path.name.removesuffix(".gz").removesuffix(".sglog") + ".sgnotes")


def save_log(path: Path, data: bytes, match_id: str, notes: Iterable[Note] = ()) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".gz":
        import gzip

        data = gzip.compress(data, mtime=0)
    path.write_bytes(data)
    kept = Notes(match_id=match_id, notes=notes)
    if kept.notes:
        notes_path(path).write_bytes(kept.SerializeToString())
    else:
        # A local match keeps its id when a bot is edited, so old notes would pass for its own.
        notes_path(path).unlink(missing_ok=True)


def save_shard_notes(shard_path: Path, matches: Iterable[Notes]) -> None:
    """Write the file even if there are no notes, to show that they have been fetched."""
    kept = Notes(matches=[match for match in matches if match.notes])
    with whole_file(notes_path(shard_path)) as file:
        file.write(kept.SerializeToString())


def saved_notes(log_path: Path) -> dict[str, list[Note]]:
    """Read the notes beside a log file or a shard, by match id."""
    path = notes_path(log_path)
    if not path.is_file():
        return {}
    try:
        kept = Notes.FromString(path.read_bytes())
    except DecodeError:
        raise BadLog(f"{path}: not a file of notes") from None
    return {match.match_id: list(match.notes) for match in kept.matches or [kept]}
