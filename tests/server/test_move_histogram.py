from random import Random

from prometheus_client import CollectorRegistry, Histogram, generate_latest

from sixgun_server.move_histogram import MoveHistogram


def test_it_exports_what_the_librarys_histogram_does():
    buckets, pages = (0.0005, 0.05, 1, 10), []
    for histogram in (
        MoveHistogram("waits", "Waits.", buckets),
        Histogram("waits", "Waits.", ["ladder"], buckets=buckets, registry=None),
    ):
        rng, registry = Random(1), CollectorRegistry()
        registry.register(histogram)
        histogram.labels("idle")
        for value in (0, *buckets, *(10 ** rng.uniform(-5, 2) for _ in range(200))):
            histogram.labels(rng.choice(["main", "final"])).observe(value)
        lines = generate_latest(registry).decode().splitlines()
        pages.append([line for line in lines if "waits_created" not in line])
    assert pages[0] == pages[1]
    assert 'waits_count{ladder="idle"} 0.0' in pages[0]
