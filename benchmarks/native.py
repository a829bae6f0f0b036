"""NVIDIA's own pipeline, to measure ours against."""

import time

import ovphysx
import ovstage

from omni.ovstage_physics.engine import log
from omni.ovstage_physics.populate.schemas import physics_schema_folders

ovstage.population.register_usd_schemas([str(folder) for folder in physics_schema_folders()])


def reload_seconds(file):
    """Native population, and the attach."""
    log.silence()
    if not ovphysx.PhysX.get_cpu_mode():
        ovphysx.PhysX.set_cpu_mode(True)
    physx = ovphysx.PhysX()
    with ovstage.Stage("native") as stage:
        started = time.perf_counter()
        ovstage.population.open_usd(stage, str(file), ordinal=1, domains=ovstage.PopulationDomain.PHYSICS)
        stage.advance_write_floor(ordinal=1).wait()
        populated = time.perf_counter()
        physx.wait_task(physx.attach_ovstage(stage, read_ordinal=1))
        attached = time.perf_counter()
        physx.wait_task(physx.detach_ovstage())
    physx.destroy()
    return populated - started, attached - populated
