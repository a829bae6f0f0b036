"""What a diagnosis under commands costs, how well the effort budget closes, and what the record of commands costs.

under_commands.py FOLDER

FOLDER has the real robots that tasks.py names.
"""

import cProfile
import logging
import pstats
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import tasks
from workshop import Shop

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.analysis.budget import Term, budget_of
from omni.ovstage_physics.diagnose.delivery import scenario_of
from omni.ovstage_physics.rollout.logs import opened
from omni.ovstage_physics.rollout.runner import Runner
from omni.ovstage_physics.simulation.pipeline import Pipeline


def cpu_seconds(*arguments: object) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    line = [sys.executable, "-m", "omni.ovstage_physics", *map(str, arguments), "--device", "cpu"]
    done = subprocess.run(line, capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    return spent() - before


def costs(shared: Path, scratch: Path) -> Iterator[str]:
    shop, motion = tasks.reaching(shared)
    log, file = tasks.write_log(motion, scratch / "log.csv"), scratch / "arm.usda"
    for name, limit in (("healthy", 3.0), ("too weak", 0.3)):
        shop.set(tasks.joint_named(shop, "shoulder_lift"), "drive:angular:physics:maxForce", limit)
        shop.stage.GetRootLayer().Export(str(file))
        pairs = [[cpu_seconds(command, file, "--commands", log) for command in ("run", "check")] for _ in range(3)]
        running, checking = np.min(pairs, axis=0)
        yield f"SO-100, {name}: run {running:.2f} s, check {checking:.2f} s of CPU, {checking / running:.2f} times"


def unexplained(shop: Shop, log: Path) -> float:
    """At the worst joint: the 95th percentile of what is unexplained, over that of the largest term."""
    with closing(Pipeline.load(shop.stage, "cpu", "resolved", False, contacts=True)) as pipeline:
        (run,) = Runner(pipeline).rollout(scenario_of(opened(log), pipeline)[0], interval=None).runs()
    budgets = (budget_of(run, signals).terms for one in run.model.mechanisms for signals in run.axes(one))
    return max(
        np.percentile(np.abs(terms[Term.UNEXPLAINED]), 95) / np.percentile(np.abs(list(terms.values())).max(0), 95)
        for terms in budgets
    )


def share_of_the_record(shop: Shop) -> float:
    """Of a control loop of one robot, by a profile."""
    with Simulation(shop.stage, "cpu") as sim, cProfile.Profile() as profile:
        robot = sim.articulations()
        held = robot.joint_positions()
        profile.clear()
        for _ in range(3000):
            robot.set_position_targets(held + 1e-3 * robot.joint_velocities())
            sim.step()
    stats = pstats.Stats(profile)
    own = (row[3] for (file, _, name), row in stats.stats.items() if file.endswith("history.py") and name == "stepped")
    return sum(own) / stats.total_tt


if __name__ == "__main__":
    logging.disable()
    with tempfile.TemporaryDirectory() as name:
        shared, scratch = Path(sys.argv[1]).resolve(), Path(name)
        print(*costs(shared, scratch), sep="\n")
        for task in (tasks.reaching, tasks.squat):
            shop, motion = task(shared)
            print(f"{task.__name__}: {unexplained(shop, tasks.write_log(motion, scratch / 'log.csv')):.1%} unexplained")
            print(f"{task.__name__}: the record takes {share_of_the_record(shop):.1%} of a control loop")
