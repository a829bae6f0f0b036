"""How often `check` names the true cause of a random fault, how often it proves a wrong one, and its false alarms.

diagnosis.py FOLDER [--seeds N ...] [--tasks NAME ...]

FOLDER has the real robots that tasks.py names.
"""

import argparse
import logging
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from enum import StrEnum
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from random import Random

import tasks
from random_faults import Fault, visible_faults
from workshop import Shop

from omni.ovstage_physics import Finding, apply_repair, check

HEALTHY_RUNS = 8  # for each task and seed
VARIED = ("stiffness", "damping", "maxForce", "mass", "Friction")


class Score(StrEnum):
    FIRST = "first"
    ALTERNATIVE = "an alternative"
    UNEXPLAINED = "a warning without its cause"
    SILENT = "no warning"
    WRONG = "only a wrong cause confirmed"
    QUIET = "healthy, and quiet"
    ALARM = "healthy, with an alarm"


def healthy_task(name: str, seed: int, folder: Path) -> tuple[Shop, tasks.Motion]:
    if task := next((task for task in tasks.OF_REAL_ROBOTS if task.__name__ == name), None):
        return task(folder)
    return (shop := Shop(meters=(1, 0.01)[seed % 2])), getattr(tasks, name)(shop)


def alarms_of(shop: Shop, log: Path) -> list[Finding]:
    findings = check(shop.stage, commands=log, device="cpu", ignore="RB").findings
    return [finding for finding in findings if finding.severity != "info"]


def score_of(fault: Fault, alarms: list[Finding]) -> Score:
    def is_true(prim: str, column: str | None) -> bool:
        return prim == fault.prim and column in fault.columns

    if any(is_true(prim, alarm.column) for alarm in alarms for prim in alarm.prims):
        return Score.FIRST
    if any(is_true(*other) for alarm in alarms for other in alarm.alternatives):
        return Score.ALTERNATIVE
    return Score.WRONG if any(one.confirmed_by for one in alarms) else Score.UNEXPLAINED if alarms else Score.SILENT


def varied(shop: Shop, motion: tasks.Motion, random: Random) -> tasks.Motion:
    """Another robot that does the task as well: each gain, mass and friction is up to 20% off, and so is the pace."""
    for prim in shop.stage.Traverse():
        for attribute in prim.GetAuthoredAttributes():
            if attribute.GetBaseName().endswith(VARIED) and "physics:" in attribute.GetName():
                attribute.Set(attribute.Get() * random.uniform(0.8, 1.2))
    pace = random.uniform(0.8, 1.2)
    return {column: [(time * pace, value) for time, value in keys] for column, keys in motion.items()}


def attempts(name: str, seed: int, folder: Path) -> list[tuple[Score, str]]:
    logging.disable()
    random, found = Random(f"{name} {seed}"), []

    def add(score: Score, what: object, alarms: list[Finding]) -> None:
        said = "; ".join(f"{alarm.id} at {alarm.prim}.{alarm.column}" for alarm in alarms)
        found.append((score, f"{name} {seed}, {what}: {said}"))

    with tempfile.TemporaryDirectory() as scratch:
        shop, motion = healthy_task(name, seed, folder)
        log = tasks.write_log(motion, Path(scratch, "log.csv"))
        # What the static rules say of a real robot before any fault is not counted.
        known = {(alarm.id, alarm.column) for alarm in alarms_of(shop, log) if alarm.time is None}
        for fault in visible_faults(shop.stage, log, random):
            undo = apply_repair(shop.stage, fault.repair)
            alarms = [one for one in alarms_of(shop, log) if (one.id, one.column) not in known or one.confirmed_by]
            add(score_of(fault, alarms), fault, alarms)
            undo()
        for index in range(HEALTHY_RUNS):
            shop, motion = healthy_task(name, seed, folder)
            tasks.write_log(varied(shop, motion, random), log)
            alarms = [alarm for alarm in alarms_of(shop, log) if alarm.time is not None]
            add(Score.ALARM if alarms else Score.QUIET, f"variation {index}", alarms)
    return found


def report(found: list[tuple[Score, str]]) -> None:
    for score, text in sorted(found):
        if score not in (Score.FIRST, Score.QUIET):
            print(f"{score}: {text}")
    counts, of_healthy = Counter(score for score, _ in found), (Score.QUIET, Score.ALARM)
    for score in Score:
        total = sum(count for other, count in counts.items() if (other in of_healthy) == (score in of_healthy))
        print(f"{score:30}{counts[score]:4} of {total} ({counts[score] / (total or 1):.1%})")


if __name__ == "__main__":
    names = [task.__name__ for task in (*tasks.OF_THE_WORKSHOP, *tasks.OF_REAL_ROBOTS)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--tasks", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
        jobs = [pool.submit(attempts, *job, options.folder) for job in product(options.tasks, options.seeds)]
        report([attempt for job in jobs for attempt in job.result()])
