"""A tiny scene that the GPU must get right, once in each process, before a user's stage is run there.

It runs in workers. A driver that crashes then costs nothing, and this process is still free to take either device.
"""

import threading
from contextlib import closing
from functools import partial

import numpy as np

from ..engine.interface import Placement
from ..engine.remote import RemoteEngine
from ..model.changeset import ChangeSet, Ordinal
from ..model.errors import EngineError
from ..model.options import Device
from ..model.readback import Poses
from ..plan.admission import Admission
from ..plan.planner import plan
from ..plan.read_back import Caution
from ..plan.writes import whole_rows
from ..populate.population import Population
from ..workers.interpreter import Worker
from .probe_scenes import arm, box, stage_of
from .slices import Slices, errand

_STEPS, _DT = 45, 1 / 60  # long enough for the box to land and the arm to arrive
_TOLERANCE = 0.01  # m
_MOST_SECONDS = 180

_failures: dict[tuple[str | None, str | None, bool], str] = {}


def failure(worker: Worker, *, direct: bool) -> Slices[str]:
    """Why the GPU is not to be trusted, or nothing. Only the first call for an interpreter and a mode takes time."""
    key = (worker.python, worker.packages, direct)
    if key not in _failures:
        changes = _load_and_edit(Caution.DIRECT_GPU if direct else Caution.GPU)
        on_cpu = yield from _run(Placement(Device.CPU), worker, changes)
        try:
            on_gpu = yield from _run(Placement(Device.AUTO, direct), worker, changes)
            problem = _disagreement(on_cpu, on_gpu)
        except EngineError as error:
            problem = " ".join(str(error).split()).rstrip(".")
        _failures[key] = problem and f"it failed its self-check: {problem}"
    return _failures[key]


def has_failed() -> bool:
    return any(_failures.values())


def _load_and_edit(caution: Caution) -> list[ChangeSet]:
    stage = stage_of(box("box", (2, 0, 0.3)), arm("arm", 0, stiffness=10))
    population = Population(stage)
    admission = Admission(population.rows, population.has_prim, population.unauthored)
    load = ChangeSet([Ordinal(groups=whole_rows(admission.stored))])
    stage.GetAttributeAtPath("/arm/hinge.drive:angular:physics:targetPosition").Set(-45)
    population.rows.put("/arm/hinge", Population(stage).rows["/arm/hinge"])
    changes, _ = admission.admit(["/arm/hinge"], retry=False)
    return [load, plan(admission.stored, changes, {}, caution).changes]


def _run(placement: Placement, worker: Worker, changes: list[ChangeSet]) -> Slices[list[Poses]]:
    with closing(RemoteEngine(worker)) as engine:
        run = partial(_poses_after_each, engine, placement, changes)
        return (yield from errand(run, "Checking the GPU against the CPU", engine.abort))


def _poses_after_each(engine: RemoteEngine, placement: Placement, changes: list[ChangeSet]) -> list[Poses]:
    # A driver that hangs keeps a core busy, so the watchdog would wait for ever.
    alarm = threading.Timer(_MOST_SECONDS, engine.abort, [f"it had not finished after {_MOST_SECONDS} s"])
    alarm.daemon = True
    alarm.start()
    try:
        engine.start(placement)
        poses = []
        for changeset in changes:
            engine.apply(changeset)
            engine.step([_STEPS], _DT)
            poses.append(engine.poses())
        state = engine.device_state()
        if placement.device is not Device.CPU and state.device is Device.CPU:
            raise EngineError(state.fallback or "CUDA finds no GPU in a worker")
        return poses
    finally:
        alarm.cancel()
        engine.close()


def _disagreement(on_cpu: list[Poses], on_gpu: list[Poses]) -> str:
    for when, expected, found in zip(("before any edit", "after an edit"), on_cpu, on_gpu, strict=True):
        positions = dict(zip(found.paths, found.positions, strict=True))
        for path, position in zip(expected.paths, expected.positions, strict=True):
            if path not in positions:
                return f"{path} of its test scene was not built"
            if not (gap := np.linalg.norm(positions[path] - position)) < _TOLERANCE:
                return f"{path} of its test scene was {gap:.2g} m from where the CPU has it, {when}"
    return ""
