"""Why a tournament that is open plays nothing, or not all of its entries, and what ends that."""

from sqlalchemy import Connection, select

from sixgun_server.store.db.schema.ladders import ladders
from sixgun_server.store.submissions import waits, workers
from sixgun_server.store.tournaments import field, tournaments


def reasons(connection: Connection, name: str, now_ms: int) -> list[str]:
    tournament = tournaments.find(connection, name)
    entered, ladder, found = field.load(connection, tournament, now_ms), tournament.ladder, []
    if connection.scalar(select(ladders.c.paused).filter_by(name=ladder)):
        found.append(f"Its ladder is paused. `sixgun-server admin resume {ladder}` ends that.")
    if validating := ", ".join(sorted(entry.bot for entry in entered.validating)):
        found.append(
            f"It waits for uploads that were in time to be validated, of {validating}. "
            f"`sixgun-server admin tournament start {name}` starts it without them."
        )
    slots = workers.capacity(connection).slots
    if tournament.final and slots < tournament.seats:
        found.append(
            f"A table needs {tournament.seats} slots, and the running workers have {slots}. "
            "`sixgun-server worker` starts more."
        )
    if not slots:
        return found
    # The reasons may quote what a bot printed, which is for its owner and the operator alone.
    waiting = {entry.bot for entry in entered.validating}
    held = {
        bot
        for (bot, version), wait in waits.waits(connection, ladder).items()
        if wait.needs_operator and bot in entered.playing
        if bot in waiting or entered.playing[bot].version == version
    }
    if held:
        found.append(
            f"The workers cannot run {', '.join(sorted(held))}, through no fault that is known to "
            f"be the bot's. `sixgun-server admin tournament status {name}` says what ends that."
        )
    return found
