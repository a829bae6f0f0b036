"""What one edit costs at 1,000 and at 10,000 bodies, and whether 10,000 edits in a row wear anything out."""

import os
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import native
import scenes

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.engine.physx.runtime import use_no_threads

SIZES = (1_000, 10_000)
BODY = "/World/g3/b7"


def set_value(name, value):
    return lambda stage, n: stage.GetPrimAtPath(BODY).GetAttribute(name).Set(value(n))


def add_body(stage, n):
    prim = stage.DefinePrim(f"/World/g3/extra{n}", "Sphere")
    for api in ("PhysicsRigidBodyAPI", "PhysicsCollisionAPI"):
        prim.AddAppliedSchema(api)
    prim.GetAttribute("radius").Set(0.01)


EDITS = {
    "colour (not physics)": set_value("primvars:displayColor", lambda n: [(n, 0, 0)]),
    "mass": set_value("physics:mass", lambda n: 1 + n % 97),
    "transform": set_value("xformOp:translate", lambda n: (7, 0, 3 + n % 97)),
    "add a body": add_body,
    "remove a body": lambda stage, n: stage.RemovePrim(f"/World/g3/extra{n}"),
    "retype a body": lambda stage, n: stage.GetPrimAtPath(BODY).SetTypeName(("Cone", "Cylinder")[n % 2]),
}


def time_syncs(simulation, edit, repeats, step_every=1):
    """Milliseconds for each sync: (all of it, the part inside the engine layer)."""
    engine, timings, inside = simulation._pipeline.engine, [], [0.0]
    apply = engine.apply

    def timed_apply(changes):
        started = perf_counter()
        outcome = apply(changes)
        inside[0] = perf_counter() - started
        return outcome

    engine.apply = timed_apply
    for n in range(repeats):
        edit(simulation.stage, n)
        inside[0], started = 0.0, perf_counter()
        simulation.sync()
        timings.append((1e3 * (perf_counter() - started), 1e3 * inside[0]))
        if n % step_every == 0:
            simulation.step()
    del engine.apply
    return timings


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def costs(files):
    reload_ms = 1e3 * min(native.reload_seconds(files[-1]) for _ in range(2))
    results = {}
    for size, file in zip(SIZES, files, strict=True):
        with Simulation(file, "cpu") as simulation:
            for name, edit in EDITS.items():
                timings = time_syncs(simulation, edit, 41, step_every=10)
                results[name, size] = [median(part) for part in zip(*((a, a - b, b) for a, b in timings), strict=True)]
    print(f"Native reload at {SIZES[1]:,} bodies: {reload_ms:.0f} ms\n")
    print("| edit | ms at 1,000 (ours + engine) | ms at 10,000 | growth | growth of our share | of a native reload |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in EDITS:
        small, large = (results[name, size] for size in SIZES)
        shares = " | ".join(f"{ours:.2f} + {engine:.2f}" for _, ours, engine in (small, large))
        growth = f"{large[0] / small[0]:.2f} | {large[1] / small[1]:.2f}"
        print(f"| {name} | {shares} | {growth} | 1/{reload_ms / large[0]:,.0f} |")


def wear(file):
    def mixed(stage, n):
        EDITS["retype a body" if n % 50 == 49 else ("mass", "transform")[n % 2]](stage, n // 50 if n % 50 == 49 else n)

    print("\n| edits so far | median ms | resident MB |\n| --- | --- | --- |")
    with Simulation(file, "cpu") as simulation:
        for block in range(1, 6):
            timings = time_syncs(simulation, mixed, 2_000, step_every=10)
            print(f"| {block * 2_000:,} | {median(total for total, _ in timings):.2f} | {resident_megabytes():.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        use_no_threads()  # idle PhysX threads spin, and would compete with the edit that is being timed
        files = [scenes.props(Path(folder), size) for size in SIZES]
        costs(files)
        wear(files[0])
