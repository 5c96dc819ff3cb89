"""What the sandbox costs a small Python bot: python -m benchmarks.sandbox"""

import statistics
import tempfile
import time
from pathlib import Path

from sixgun.runtime.process import BotProcess
from sixgun.sandbox.launcher import find_bot_project
from sixgun.v1.pipe_pb2 import ToBot
from tests.runtime.folders import GAME, PASSIVE
from tests.runtime.test_process import first_turn
from tests.sandbox.bots import Bots

STARTS, TURNS = 20, 5_000
OPPONENT_S = 0.001


def timed(work):
    began = time.perf_counter()
    result = work()
    return 1000 * (time.perf_counter() - began), result


def report(what, plain, sandboxed):
    for name, times in (("plain", plain), ("sandboxed", sandboxed)):
        p99 = sorted(times)[int(0.99 * len(times))]
        print(f"{what}, {name}: median {statistics.median(times):.3f} ms, p99 {p99:.3f} ms")


def measure(bots):
    prepared = bots.prepare({"b.py": PASSIVE}, "/b.py")

    def start_plain():
        process = BotProcess(find_bot_project(f"{prepared.folder}/", trust=True), GAME)
        process.wait_ready()
        return process

    plain, sandboxed = [], []
    for _ in range(STARTS):
        took, process = timed(start_plain)
        plain.append(took)
        process.close()
        took, process = timed(lambda: bots.start(prepared))
        sandboxed.append(took)
        bots.finish(process)
    report("Start", plain, sandboxed)

    (start, turn), times = first_turn(), {start_plain(): [], bots.start(prepared): []}
    for process in times:
        process.send(ToBot(start=start))
    for turn.turn_id in range(1, TURNS + 1):
        for process, taken in times.items():
            time.sleep(OPPONENT_S)
            began = time.perf_counter()
            process.send(ToBot(turn=turn))
            assert process.receive().answer.turn_id == turn.turn_id
            taken.append(1000 * (time.perf_counter() - began))
    report("Turn", *times.values())
    next(iter(times)).close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        made = Bots(Path(folder))
        try:
            measure(made)
        finally:
            made.close()
