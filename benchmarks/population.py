"""From a file to a sealed ovstage, beside NVIDIA's native population."""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

import native
import scenes

from omni.ovstage_physics.engine.store import Store
from omni.ovstage_physics.model.changeset import Ordinal
from omni.ovstage_physics.plan.admission import fatal_rows
from omni.ovstage_physics.plan.writes import whole_rows
from omni.ovstage_physics.populate.opening import open_stage
from omni.ovstage_physics.populate.population import Population

STAGES = [(scenes.props, 1_000), (scenes.props, 10_000), (scenes.robots, 256), (scenes.robots, 4_096)]


def our_seconds(file):
    """All that a Simulation does before the attach."""
    store, started = Store(), perf_counter()
    population = Population(open_stage(file))
    rows = population.rows.copy()
    fatal_rows(rows)
    store.commit(Ordinal(batches=whole_rows(rows)))
    seconds = perf_counter() - started
    store.close()
    return seconds


if __name__ == "__main__":
    print("| stage | ours, s | native, s | times as fast |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for make, count in STAGES + [(scenes.props, 100_000)] * ("--large" in sys.argv):
            file = make(Path(folder), count)
            timings = [(our_seconds(file), native.population_seconds(file)) for _ in range(2)]
            ours, theirs = map(min, zip(*timings, strict=True))
            print(f"| {count:,} {make.__name__} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |", flush=True)
