"""A node's services, wired together."""

from sixgun_server.access.authenticator import Authenticator
from sixgun_server.config import Config
from sixgun_server.hosting.ownership import Ownership
from sixgun_server.hosting.slots import SlotQueue
from sixgun_server.services.accounts import AccountService
from sixgun_server.services.admin import AdminService
from sixgun_server.services.housekeeping import HousekeepingService
from sixgun_server.services.ladders import LadderService
from sixgun_server.services.matches import MatchService
from sixgun_server.services.refresh import Refresher
from sixgun_server.services.roster import RosterService
from sixgun_server.services.submissions import SubmissionService
from sixgun_server.services.tournament_admin import TournamentAdminService
from sixgun_server.services.tournaments import TournamentService
from sixgun_server.services.workers import WorkerService
from sixgun_server.store.db.database import Database


class Services:
    """Only an adapter's entry point takes this, and hands each class the services that it uses."""

    def __init__(
        self,
        config: Config,
        db: Database,
        auth: Authenticator,
        ownership: Ownership,
        slots: SlotQueue,
    ) -> None:
        self.refresher = Refresher(db, auth, ownership)
        self.accounts = AccountService(config.limits, db, auth)
        self.ladders = LadderService(config, db, auth, ownership)
        self.matches = MatchService(config, db, ownership, self.refresher)
        self.tournaments = TournamentService(config, db, self.refresher, self.accounts)
        self.tournament_admin = TournamentAdminService(config, db, self.refresher)
        self.roster = RosterService(db, self.refresher)
        self.admin = AdminService(config, db, auth, self.refresher, ownership, self.matches)
        self.housekeeping = HousekeepingService(config, db, self.refresher, ownership)
        self.submissions = SubmissionService(config, db, self.refresher, self.accounts)
        self.workers = WorkerService(config, db, slots, self.refresher)
