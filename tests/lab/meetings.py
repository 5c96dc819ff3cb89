"""Reads from a run's logs which processes of the `Signing` bots met which deals."""

from collections import Counter

from sixgun.match import read_logs
from sixgun.v1.log_pb2 import Notes


def meetings(folder):
    """Count the matches by process and deal."""
    counts = Counter()
    for file in folder.glob("*.sgnotes"):
        (log,) = read_logs(file.with_suffix(".sglog"))
        words = {note.text for note in Notes.FromString(file.read_bytes()).notes}
        counts.update((word, log.ending.secret) for word in words)
    return counts
