"""What a rollout and a search cost on a real arm and two real quadrupeds, as ratios of CPU time in one process.

rollouts.py FOLDER [WORD ...]

FOLDER has the real robots that tasks.py names. Words choose the measures whose names have them.
"""

import logging
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import tasks
from workshop import Shop

from omni.ovstage_physics import CheckResult, apply_repair, check
from omni.ovstage_physics.diagnose.delivery import scenario_of
from omni.ovstage_physics.diagnose.reading import Reading
from omni.ovstage_physics.diagnose.reruns import Reruns
from omni.ovstage_physics.rollout import spare_runners
from omni.ovstage_physics.rollout.logs import opened
from omni.ovstage_physics.rollout.runner import Runner
from omni.ovstage_physics.simulation.pipeline import Pipeline

# For each task: a joint, and an effort limit that holds the first pose but not the third.
WEAK = {tasks.reaching: ("shoulder_lift", 0.3), tasks.squat: ("LF_KFE", 22.0)}


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def repeated(motion: tasks.Motion, length: float) -> tasks.Motion:
    """To and fro, for that many seconds."""
    period = max(keys[-1][0] for keys in motion.values())

    def keys_of(keys):
        turns = [keys, [(period - moment, value) for moment, value in reversed(keys)]]
        joined = [
            (turn * period + at, value) for turn in range(int(length / period) + 1) for at, value in turns[turn % 2]
        ]
        return [*((at, value) for at, value in dict(joined).items() if at < length - 0.5), (length, keys[0][1])]

    return {column: keys_of(keys) for column, keys in motion.items()}


def over_bare_steps(shop: Shop, motion: tasks.Motion, scratch: Path, *, traced: bool) -> str:
    """The bare steps are timed inside the same rollout, so they do the same work."""
    with closing(Pipeline.load(shop.stage, "cpu", "resolved", False, contacts=True)) as pipeline:
        scenario = scenario_of(opened(tasks.write_log(repeated(motion, 10), scratch / "log.csv")), pipeline)[0]
        scenario = replace(scenario, with_contacts=traced)
        runner, physx, stepping = Runner(pipeline), pipeline.engine.backend.physx, [0.0]
        step, ratios = physx.step_sync, []

        def timed_step(dt: float) -> None:
            started = time.process_time()
            step(dt)
            stepping[0] += time.process_time() - started

        physx.step_sync = timed_step
        for _ in range(8):
            stepping[0] = 0.0
            ratios.append(seconds(lambda: runner.rollout(scenario, since=0 if traced else 9.75)) / stepping[0])
        each = stepping[0] / scenario.seconds / pipeline.rate
        return f"{median(ratios[1:]):.2f} times the steps, which take {each * 1e6:.0f} us at {pipeline.rate} Hz"


def late_fault(task: Callable, shop: Shop, motion: tasks.Motion, scratch: Path) -> str:
    """A joint is too weak for where the last second of a log of 30 s leads it.

    The robot's static faults are fixed first, since `check` takes one more whole run to try such fixes.
    """
    for finding in check(shop.stage, steps=0, device="cpu").findings:
        apply_repair(shop.stage, finding.repair)
    name, limit = WEAK[task]
    gentle = {
        column: [(at, keys[0][1] + 0.05 * (value - keys[0][1])) for at, value in keys]
        for column, keys in motion.items()
    }
    late = {
        column: [*keys, (29.6, motion[column][2][1]), (30, motion[column][2][1])]
        for column, keys in repeated(gentle, 28.4).items()
    }
    log = tasks.write_log(late, scratch / "late.csv")
    shop.set(tasks.joint_named(shop, name), "drive:angular:physics:maxForce", limit)
    ratios, found = [], []
    with closing(Pipeline.load(shop.stage, "cpu", "resolved", False, contacts=True)) as pipeline:
        scenario, runner = scenario_of(opened(log), pipeline)[0], Runner(pipeline)
        for _ in range(3):
            replay = seconds(lambda: runner.rollout(scenario))
            ratios.append(seconds(lambda: found.append(check(shop.stage, commands=log, device="cpu"))) / replay)
    causes = [f"{finding.id} at {finding.time:.1f} s" for finding in found[0].findings if finding.confirmed_by]
    return f"{median(ratios):.1f} times one replay of {replay:.2f} s: {causes}"


def longer_log(shop: Shop, motion: tasks.Motion, scratch: Path) -> str:
    logs = [tasks.write_log(repeated(motion, length), scratch / f"{length}.csv") for length in (10, 100)]
    short, long = np.min(
        [[seconds(lambda log=log: check(shop.stage, commands=log, device="cpu")) for log in logs] for _ in range(2)],
        axis=0,
    )
    return f"100 s take {long / short:.1f} times as long as 10 s"


@contextmanager
def endless_search(shop: Shop, motion: tasks.Motion, scratch: Path) -> Iterator[Callable[..., CheckResult]]:
    """A check of a robot with sticky joints, in which no change counts as a cure. No rerun stops early."""
    for column in motion:
        joint = tasks.joint_named(shop, column.partition(".")[0])
        shop.set(joint, "physxJointAxis:angular:viscousFrictionCoefficient", 30.0, "PhysxJointAxisAPI:angular")
    with patch.object(Reading, "has_ended", lambda *_: False), patch.object(Reruns, "_stop", lambda _: None):
        yield partial(check, shop.stage, commands=tasks.write_log(motion, scratch / "log.csv"), device="cpu")


def memory_of_reruns(shop: Shop, motion: tasks.Motion, scratch: Path) -> str:
    """What Python and NumPy hold as each run starts."""
    held = []
    with endless_search(shop, motion, scratch) as search:
        tracemalloc.start()
        search(on_run=lambda: held.append(tracemalloc.get_traced_memory()[0] / 2**20))
        tracemalloc.stop()
    thirds = ", ".join(f"{third.max():.1f}" for third in np.array_split(held, 3))
    return f"at most {thirds} MB in the thirds of {len(held)} runs"


def second_worker(shop: Shop, motion: tasks.Motion, scratch: Path) -> str:
    """By the clock, with one spare worker and with none."""
    times, found = {0: [], 1: []}, {}
    with endless_search(shop, motion, scratch) as search:
        for count in (0, 1, 0, 1):
            with patch.object(spare_runners, "spare_count", return_value=count):
                started = time.perf_counter()
                found[count] = search(isolated=True).findings
                times[count].append(time.perf_counter() - started)
    assert found[0] == found[1]
    return f"{min(times[0]) / min(times[1]):.2f} times as fast as the {min(times[0]):.1f} s of one worker"


if __name__ == "__main__":
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        for task in (*WEAK, tasks.bowing):
            measures = {
                "traced": lambda *given: over_bare_steps(*given, traced=True),
                "untraced": lambda *given: over_bare_steps(*given, traced=False),
                "longer log": longer_log,
                "memory": memory_of_reruns,
                "second worker": second_worker,
            }
            if task in WEAK:
                measures["late fault"] = partial(late_fault, task)
            for name, measure in measures.items():
                if not sys.argv[2:] or any(word in name for word in sys.argv[2:]):
                    print(
                        f"{task.__name__}, {name}: {measure(*task(Path(sys.argv[1]).resolve()), Path(folder))}",
                        flush=True,
                    )
