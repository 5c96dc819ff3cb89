from prometheus_client import CollectorRegistry, Histogram

from sixgun_server.metrics import MoveHistogram


def test_a_move_histogram_reports_what_the_library_s_would():
    ours, theirs, bounds = CollectorRegistry(), CollectorRegistry(), (0.5, 1, 2.5)
    for histogram in (
        MoveHistogram("x_seconds", "About.", bounds, ours),
        Histogram("x_seconds", "About.", ["ladder"], "sixgun", registry=theirs, buckets=bounds),
    ):
        histogram.labels("idle")
        for seconds in (0, 0.5, 0.75, 1, 1, 99):
            histogram.labels("main").observe(seconds)
    [found], [expected] = ours.collect(), theirs.collect()
    assert found.samples == [each for each in expected.samples if "created" not in each.name]
