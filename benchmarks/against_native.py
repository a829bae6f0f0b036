"""Population time, peak memory, scaling and the cost of a step, beside NVIDIA's own pipeline.

Each measurement has a fresh process, so that neither side finds a file open or memory mapped. `--quick` leaves
out the two largest stages.
"""

import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

# The kind of stage, its size, and the native domain to compare with. PHYSICS gives instances no shapes.
STAGES = [
    *(("props", count, "PHYSICS") for count in (1_000, 10_000, 100_000)),
    *(("robots", count, "PHYSICS") for count in (256, 4_096)),
    ("meshes", 500, "PHYSICS"),
    *(("instances", 10_000, domain) for domain in ("PHYSICS", "ALL")),
]
LARGEST = [("props", 100_000, "PHYSICS"), ("robots", 4_096, "PHYSICS")]
STEPS = 1_000


def our_phases(file):
    """All that a Simulation does before the attach: USD opens the file, we make the rows, ovstage takes them."""
    from omni.ovstage_physics.engine.store.write import Store
    from omni.ovstage_physics.model.changeset import Ordinal
    from omni.ovstage_physics.plan.admission import Admission
    from omni.ovstage_physics.plan.writes import whole_rows
    from omni.ovstage_physics.populate.population import Population
    from omni.ovstage_physics.usd.open_stage import open_stage

    store, started = Store(), perf_counter()
    stage, opened = open_stage(file), perf_counter()
    population = Population(stage)
    rows = Admission(population.rows, population.has_prim, population.unauthored).stored
    changes, planned = Ordinal(groups=whole_rows(rows)), perf_counter()
    store.commit(changes)
    sealed = perf_counter()
    store.close()
    return opened - started, planned - opened, sealed - planned


def our_time(file, tiny):
    our_phases(tiny)  # each side reads its schemas once in a process
    return our_phases(file)


def native_time(file, tiny, domain):
    import native

    native.population_seconds(tiny, domain)
    return native.population_seconds(file, domain)


def peak_megabytes():
    """Not getrusage's figure, which a new process inherits from its parent."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def our_peak(file):
    from omni.ovstage_physics import Simulation

    with Simulation(file, "cpu"):
        return peak_megabytes()


def native_peak(file, domain):
    import native

    with native.attached(file, domain):
        return peak_megabytes()


def step_ratios(file):
    """Steps of the two take turns on one engine, so that both meet the same scene and the same noise."""
    from omni.ovstage_physics import Simulation

    def timed(step):
        started = perf_counter()
        step()
        return perf_counter() - started

    with Simulation(file, "cpu") as simulation:
        physx, pairs = simulation.physx, []
        for _ in range(STEPS // 20):  # the first third of a second, while all are awake
            simulation.reset()
            for turn in range(10):
                order = 1 if turn % 2 else -1
                pairs.append(
                    [timed(step) for step in [simulation.step, lambda: physx.step_sync(1 / 60)][::order]][::order]
                )
    return statistics.median(bare for _, bare in pairs), statistics.median(ours / bare for ours, bare in pairs)


def alone(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main(folder):
    import scenes

    tiny, ours = scenes.props(folder, 3), {}
    empty, their_empty = alone(our_peak, tiny), alone(native_peak, tiny, "PHYSICS")
    print(f"With three props the peak is {empty:.0f} MB, and natively {their_empty:.0f} MB.\n")
    print("| Stage | Ours, s | Open + rows + ovstage | Native, s | Times as fast | Spread ", end="")
    print("| Our peak, MB | Native, MB | Ratio | Ratio above three props |")
    print("| --- " * 10 + "|")
    for kind, count, domain in (each for each in STAGES if "--quick" not in sys.argv or each not in LARGEST):
        file = getattr(scenes, kind)(folder, count)
        turns = range(3 if (kind, count, domain) in LARGEST else 9)
        runs = [(alone(our_time, file, tiny), alone(native_time, file, tiny, domain)) for _ in turns]
        phases, theirs = (
            sorted((run[0] for run in runs), key=sum)[len(runs) // 2],
            statistics.median(run[1] for run in runs),
        )
        seconds, peak, their_peak = sum(phases), alone(our_peak, file), alone(native_peak, file, domain)
        ratios = sorted(native / sum(own) for own, native in runs)
        ours[kind, count] = seconds, peak
        print(
            f"| {count:,} {kind}{'' if domain == 'PHYSICS' else f', native {domain}'} | {seconds:.2f} "
            f"| {' + '.join(f'{each:.2f}' for each in phases)} | {theirs:.2f} | {statistics.median(ratios):.1f} "
            f"| {ratios[0]:.1f} to {ratios[-1]:.1f} "
            f"| {peak:.0f} | {their_peak:.0f} | {peak / their_peak:.2f} "
            f"| {(peak - empty) / (their_peak - their_empty):.2f} |",
            flush=True,
        )
    if ("props", 100_000) in ours:
        (seconds, peak), (more_seconds, more_peak) = ours["props", 10_000], ours["props", 100_000]
        print(
            f"\nFrom 10,000 to 100,000 props: time {more_seconds / seconds:.1f} times, peak memory "
            f"{more_peak / peak:.1f} times, or {(more_peak - empty) / (peak - empty):.1f} above three props."
        )
    bare, ratio = alone(step_ratios, scenes.props(folder, 1_000))
    print(f"At 1,000 props a bare step takes {1e3 * bare:.2f} ms, and sim.step() {ratio:.3f} times that.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
