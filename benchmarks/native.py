"""NVIDIA's own pipeline, to measure ours against. It loads nothing of ours, and so no second copy of USD."""

from contextlib import contextmanager
from time import perf_counter

import ovphysx
import ovstage
from ovphysx.samples.python_samples.schema_support import physx_schema_paths

ovstage.population.register_usd_schemas([str(root) for root in (*physx_schema_paths(), ovphysx.newton_schema_root())])


def _populate(stage, file, domain):
    started = perf_counter()
    ovstage.population.open_usd(stage, str(file), ordinal=1, domains=ovstage.PopulationDomain[domain])
    stage.advance_write_floor(ordinal=1).wait()
    return perf_counter() - started


def population_seconds(file, domain="PHYSICS"):
    with ovstage.Stage("native") as stage:
        return _populate(stage, file, domain)


@contextmanager
def attached(file, domain="PHYSICS"):
    """The engine, and the seconds that population and the attach took."""
    ovphysx.enable_default_log_output(False)
    if not ovphysx.PhysX.get_cpu_mode():
        ovphysx.PhysX.set_cpu_mode(True)
    physx = ovphysx.PhysX()
    with ovstage.Stage("native") as stage:
        populating, started = _populate(stage, file, domain), perf_counter()
        physx.wait_task(physx.attach_ovstage(stage, read_ordinal=1))
        yield physx, populating + perf_counter() - started
        physx.wait_task(physx.detach_ovstage())
    physx.destroy()


def reload_seconds(file):
    with attached(file) as (_, seconds):
        return seconds
