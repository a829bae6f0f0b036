"""NVIDIA's own pipeline, to measure ours against."""

from time import perf_counter

import ovphysx
import ovstage

from omni.ovstage_physics.engine import log
from omni.ovstage_physics.populate.schemas import physics_schema_folders

ovstage.population.register_usd_schemas([str(folder) for folder in physics_schema_folders()])


def _populate(stage, file):
    started = perf_counter()
    ovstage.population.open_usd(stage, str(file), ordinal=1, domains=ovstage.PopulationDomain.PHYSICS)
    stage.advance_write_floor(ordinal=1).wait()
    return perf_counter() - started


def population_seconds(file):
    with ovstage.Stage("native") as stage:
        return _populate(stage, file)


def reload_seconds(file):
    """Native population, and the attach."""
    log.silence()
    if not ovphysx.PhysX.get_cpu_mode():
        ovphysx.PhysX.set_cpu_mode(True)
    physx = ovphysx.PhysX()
    with ovstage.Stage("native") as stage:
        populating, started = _populate(stage, file), perf_counter()
        physx.wait_task(physx.attach_ovstage(stage, read_ordinal=1))
        attaching = perf_counter() - started
        physx.wait_task(physx.detach_ovstage())
    physx.destroy()
    return populating, attaching
