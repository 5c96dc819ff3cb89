"""The soak of outages: python -m tests.soak.outages --help"""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.soak.audit import Disagreement
from tests.soak.outages.launch import Plan, lacking, launch


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak.outages")
    parser.add_argument("--clusters", type=int, default=3, help="on PostgreSQL (default: 3)")
    parser.add_argument("--singles", type=int, default=1, help="nodes on SQLite (default: 1)")
    parser.add_argument("--faults", type=int, default=52, help="for each of these (default: 52)")
    parser.add_argument("--kind", action="append", help="such as 'node frozen' (default: all)")
    parser.add_argument("--seconds", type=float, help="that each fault lasts (default: 6 to 20)")
    parser.add_argument("--clock", default=Plan.clock, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=30, help="after which a run has failed")
    flags = parser.parse_args()
    engines = ["postgresql"] * flags.clusters + ["sqlite"] * flags.singles
    if flags.faults < 1 or not engines:
        parser.error("there must be a fault, and a cluster or a single node")
    if need := lacking():
        sys.exit(f"This needs {need}.")
    terms = {"clock": flags.clock, "kinds": flags.kind or ()}
    if flags.seconds:
        terms["seconds"] = flags.seconds, flags.seconds
    plans = [
        Plan(seed, flags.faults, each, **terms) for seed, each in enumerate(engines, flags.seed)
    ]

    began, results = time.monotonic(), []
    with ThreadPoolExecutor(len(plans)) as pool:
        for run in [pool.submit(launch, plan, flags.minutes * 60) for plan in plans]:
            try:
                results.append(run.result())
            except Disagreement as error:
                print(f"FAILED: {error}", file=sys.stderr)
    _report(results)
    if len(results) < len(plans):
        sys.exit(1)
    print(f"Nothing was lost, and nobody forfeited. {time.monotonic() - began:.0f} s")


def _report(results):
    counts = Counter()
    for result in results:
        counts.update(result["counts"])
    for what, count in sorted(counts.items()):
        print(f"{count:>9,} {what}")
    for key, what in {
        "reconnected_s": "From a fault's start until a stream that it broke was back",
        "resumed_s": "From the repair until all were connected and playing",
    }.items():
        if times := [each for result in results for each in result[key]]:
            print(f"{what}: median {median(times):.1f} s, most {max(times):.1f} s")


if __name__ == "__main__":
    main()
