"""How often `check` names a fault that was put into a healthy stage, and how often it blames a healthy one.

diagnosis.py [--seeds N] [--only KIND ...] [--robots FILE ...]
"""

import argparse
import logging
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import real_robots
from fault_kinds import KINDS
from later_fault_kinds import LATER_KINDS
from workshop import SCENES, Shop

from omni.ovstage_physics import check

SIZES = (0.25, 0.5, 1, 2, 3)
UNITS = ((1, 1), (1, 1), (0.01, 1), (0.001, 0.001))  # metres and kilograms in a unit


class Attempt(NamedTuple):
    name: str
    detail: str
    expected: list[str]
    alarms: list

    @property
    def is_named(self) -> bool:
        """A symptom without a cause does not count."""
        causes = (
            alarm for alarm in self.alarms if alarm.id != "motion-unexplained" and not alarm.id.startswith("trial-")
        )
        return any(set(alarm.prims) & set(self.expected) for alarm in causes)

    @property
    def strays(self) -> list:
        """The errors and warnings that stand elsewhere."""
        return [alarm for alarm in self.alarms if not set(alarm.prims) & set(self.expected)]


def alarms_of(shop: Shop) -> list:
    findings = check(shop.stage, device="cpu", ignore="RB").findings
    return [finding for finding in findings if finding.severity != "info"]


def shop_with(scene: Callable, random: Random) -> tuple[Shop, str]:
    size, (meters, kilograms) = random.choice(SIZES), random.choice(UNITS)
    scene(shop := Shop(size, meters, kilograms))
    return shop, f"{scene.__name__}, size {size}, units of {meters} m and {kilograms} kg"


def faulty(kinds: dict, seeds: int) -> Iterator[Attempt]:
    for name, (inject, scenes) in kinds.items():
        for seed in range(seeds):
            random = Random(f"{name} {seed}")
            shop, detail = shop_with(scenes[seed % len(scenes)], random)
            expected = inject(shop, random)
            yield Attempt(name, detail, expected, alarms_of(shop))


def healthy() -> Iterator[Attempt]:
    for scene in SCENES:
        for size in SIZES:
            for meters, kilograms in dict.fromkeys(UNITS):
                scene(shop := Shop(size, meters, kilograms))
                yield Attempt(
                    scene.__name__, f"size {size}, units of {meters} m and {kilograms} kg", [], alarms_of(shop)
                )


def on_real_robots(files: list[Path], seeds: int) -> tuple[list[Attempt], list[Attempt]]:
    """The faulty and the healthy attempts. What the audit says of a robot before any fault is not counted."""
    with_faults, without = [], []
    for file in files:
        with tempfile.TemporaryDirectory() as folder:
            fresh = partial(real_robots.opened, robot := real_robots.tuned(file, Path(folder)))
            known = alarms_of(fresh())
            without.append(Attempt(file.stem, "tuned", [], [alarm for alarm in known if alarm.measured]))
            for name, inject in real_robots.KINDS.items():
                for seed in range(seeds):
                    expected = inject(shop := fresh(), robot, Random(f"{name} {seed}"))
                    new = [alarm for alarm in alarms_of(shop) if alarm not in known]
                    with_faults.append(Attempt(name, file.stem, expected, new))
    return with_faults, without


def report(title: str, attempts: list[Attempt]) -> None:
    wrong = [attempt for attempt in attempts if attempt.strays or (attempt.expected and not attempt.is_named)]
    strayed = sum(bool(attempt.strays) for attempt in attempts)
    if attempts and attempts[0].expected:
        named, kinds = sum(attempt.is_named for attempt in attempts), len({attempt.name for attempt in attempts})
        print(f"{title}: {named} of {len(attempts)} named ({named / len(attempts):.0%}), of {kinds} kinds.", end=" ")
        print(f"{strayed} also have a warning elsewhere.")
    elif attempts:
        print(f"{title}: {strayed} of {len(attempts)} have a false alarm ({strayed / len(attempts):.1%}).")
    for attempt in wrong:
        said = "; ".join(f"{alarm.id} at {alarm.prim}" for alarm in attempt.alarms) or "nothing"
        verdict = "stray" if attempt.is_named or not attempt.expected else "missed"
        print(f"  {verdict} {attempt.name} ({attempt.detail}): {said}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--only", nargs="*", help='Kinds of fault, or "healthy".')
    parser.add_argument("--robots", nargs="*", type=Path, default=[], help="Real robots, which are tuned first.")
    options = parser.parse_args()
    logging.disable()
    for title, kinds in (("Faults", KINDS), ("Later faults", LATER_KINDS)):
        chosen = {name: kind for name, kind in kinds.items() if options.only is None or name in options.only}
        report(title, list(faulty(chosen, options.seeds)))
    if options.only is None or "healthy" in options.only:
        report("Healthy scenes", list(healthy()))
    with_faults, without = on_real_robots(options.robots, max(1, options.seeds // 2))
    report("Faults in real robots", with_faults)
    report("Healthy real robots", without)
