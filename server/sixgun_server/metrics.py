"""What Prometheus scrapes. No label names a bot or a match, so the series stay few."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from sixgun_server.move_histogram import MoveHistogram

_QUICK = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_THINKING = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_MATCH = (0.1, 0.5, 1, 5, 15, 30, 60, 120, 300, 900, 3600)
_QUEUED = (0.1, 0.5, 1, 2.5, 5, 15, 30, 60, 120, 300, 900)

OUTCOMES = ("played", "forfeit", "void")
REFUSALS = ("stale", "illegal", "unknown_match", "invalid")
SOURCES = ("tournaments", "challenges", "submitted", "connected")
SANDBOX_OUTCOMES = ("ok", "build_failed", "load_failed", "crashed", "stopped", "worker_failed")


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def histogram(name: str, about: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
            return Histogram(name, about, labels, "sixgun", registry=registry, buckets=buckets)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(name, about, labels, "sixgun", registry=registry)

        def gauge(name: str, about: str, *labels: str) -> Gauge:
            return Gauge(name, about, labels, "sixgun", registry=registry)

        self.turn_latency = MoveHistogram(
            "sixgun_turn_latency_seconds", "From an answer read to the next turn sent.", _QUICK
        )
        self.thinking = MoveHistogram(
            "sixgun_thinking_seconds", "From a turn queued to its answer read.", _THINKING
        )
        registry.register(self.turn_latency)
        registry.register(self.thinking)
        self.match_duration = histogram(
            "match_duration_seconds", "From a match's start to its end.", _MATCH, "ladder"
        )
        self.commit = histogram("commit_seconds", "One commit of the journal.", _QUICK)
        self.commit_failures = counter("commit_failures", "Commits that failed.")
        self.matches = counter("matches", "Finished matches.", "ladder", "outcome")
        self.timeouts = counter("timeouts", "Moves lost to the clock or a bot's fault.", "ladder")
        self.refused = counter("refused_actions", "Messages refused.", "ladder", "reason")
        self.live_matches = gauge("live_matches", "Matches being played.", "ladder")
        self.connected_bots = gauge("connected_bots", "Bots with an open stream.", "ladder")
        self.waiting_bots = gauge("waiting_bots", "Authors' bots that find no opponent.", "ladder")
        self.hosted = gauge("ladder_hosted", "1 while this node hosts the ladder.", "ladder")
        self.relayed = gauge("relayed_streams", "Play streams passed to another node.", "ladder")
        self.slots = gauge("slots", "Slots for submitted bots, on all the running workers.")
        self.slots_busy = gauge("slots_busy", "Those of the slots that have an assignment.")
        self.slots_missing = gauge(
            "slots_missing", "How many more slots a table needs than there are.", "ladder"
        )
        self.waiting_submissions = gauge(
            "waiting_submissions", "Versions that wait for the operator to act.", "ladder"
        )
        self.source_failures = counter(
            "source_failures", "Rounds in which a source of tables raised.", "ladder", "source"
        )
        self.slot_wait = histogram(
            "slot_wait_seconds", "From a sandbox being wanted to its slot.", _QUEUED, "ladder"
        )
        self.sandbox_runs = counter(
            "sandbox_runs", "Validations and seats that have ended.", "ladder", "outcome"
        )
        self.loop_lag = gauge(
            "event_loop_lag_seconds", "The event loop's worst delay in the last 15 to 30 seconds."
        )
        self.ratings_lag = gauge(
            "ratings_lag_seconds", "How long a change has waited to reach the standings.", "ladder"
        )
        self.last_backup = gauge(
            "last_backup_timestamp_seconds", "When any node last sent a whole backup, or 0."
        )
        self.disk_free = gauge("disk_free_bytes", "Free space where the data folder is.")


class LadderMetrics:
    """One ladder's series. Making them all at once starts them at 0, so that rates are right."""

    def __init__(self, metrics: Metrics, ladder: str) -> None:
        self.turn_latency = metrics.turn_latency.labels(ladder)
        self.thinking = metrics.thinking.labels(ladder)
        self.match_duration = metrics.match_duration.labels(ladder)
        self.matches = {outcome: metrics.matches.labels(ladder, outcome) for outcome in OUTCOMES}
        self.timeouts = metrics.timeouts.labels(ladder)
        self.refused = {reason: metrics.refused.labels(ladder, reason) for reason in REFUSALS}
        self.live_matches = metrics.live_matches.labels(ladder)
        self.connected_bots = metrics.connected_bots.labels(ladder)
        self.waiting_bots = metrics.waiting_bots.labels(ladder)
        self.hosted = metrics.hosted.labels(ladder)
        self.relayed = metrics.relayed.labels(ladder)
        self.slots_missing = metrics.slots_missing.labels(ladder)
        metrics.waiting_submissions.labels(ladder)
        for source in SOURCES:
            metrics.source_failures.labels(ladder, source)
        self.slot_wait = metrics.slot_wait.labels(ladder)
        self.sandbox_runs = {it: metrics.sandbox_runs.labels(ladder, it) for it in SANDBOX_OUTCOMES}
