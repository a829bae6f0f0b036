"""Motions and edits that a GPU must get right. The first few are its self-check, before a user's stage is run there.

They run in workers. A driver that crashes then costs nothing, and this process is still free to take either device.
"""

import math
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, NamedTuple

from pxr import Sdf, Usd

from ..model.edits import Route
from ..model.errors import DeviceError, EngineError
from ..model.options import Device, Mode
from ..workers.interpreter import Worker
from .coroutines import Coroutine
from .probe_scenes import arm, box, stage_of

if TYPE_CHECKING:
    from .pipeline import Pipeline

TOLERANCE = 0.02  # m
_STEPS = 45  # long enough for a box to land and an arm to arrive
_OF_THE_SELF_CHECK = 4  # probes
_MOST_SECONDS = 180
_ICE = """
def Material "ice" (apiSchemas = ["PhysicsMaterialAPI", "PhysxMaterialAPI"]) {
    float physics:dynamicFriction = 0
    float physics:staticFriction = 0
    uniform token physxMaterial:frictionCombineMode = "min"
}"""
_PRIMS = (
    _ICE,
    box("falling", (0, -2, 900)),
    *(box(name, (3, y, 0.1)) for y, name in enumerate(("moved", "pushed", "shrunk", "bottom"))),
    box("top", (3, 3, 0.35)),
    box("sliding", (3, 4, 0.1), "vector3f physics:velocity = (1, 0, 0)\nrel material:binding:physics = </ice>"),
    *(arm(name, 2 * y, stiffness=10) for y, name in enumerate(("driven", "turned"))),
    arm("soft", 4, stiffness=1),
    arm("limp", 6, stiffness=0),
)


class Probe(NamedTuple):
    name: str
    body: str  # whose position tells
    edit: Callable[[Usd.Stage], object] | None = None


def _setting(path: str, usd_type: str, value: object) -> Callable[[Usd.Stage], object]:
    prim, _, name = path.partition(".")
    return lambda stage: stage.GetPrimAtPath(prim).CreateAttribute(name, Sdf.ValueTypeNames.Find(usd_type)).Set(value)


def _add_a_body(stage: Usd.Stage) -> None:
    source = stage_of(box("added", (3, 6, 0.5)))
    Sdf.CopySpec(source.GetRootLayer(), "/added", stage.GetRootLayer(), "/added")


def _step_faster(stage: Usd.Stage) -> None:
    stage.GetPrimAtPath("/scene").AddAppliedSchema("PhysxSceneAPI")
    _setting("/scene.physxScene:timeStepsPerSecond", "uint", 120)(stage)


PROBES = (
    Probe("a falling body", "/falling"),
    Probe("an articulation", "/driven/hand"),
    Probe("contacts", "/top"),
    Probe("edit a drive", "/driven/hand", _setting("/driven/hinge.drive:angular:physics:targetPosition", "float", -45)),
    Probe("move a body", "/moved", _setting("/moved.xformOp:translate", "double3", (4, 0, 0.3))),
    Probe("edit a velocity", "/pushed", _setting("/pushed.physics:velocity", "vector3f", (2, 0, 0))),
    Probe("edit a mass", "/soft/hand", _setting("/soft/hand.physics:mass", "float", 6)),
    Probe("edit a friction", "/sliding", _setting("/ice.physics:dynamicFriction", "float", 0.5)),
    Probe("edit a limit", "/limp/hand", _setting("/limp/hinge.physics:upperLimit", "float", 45)),
    Probe("edit a size", "/shrunk", _setting("/shrunk.size", "double", 0.1)),
    Probe("edit a joint's axis", "/turned/hand", _setting("/turned/hinge.physics:axis", "token", "Z")),
    Probe("add a body", "/added", _add_a_body),
    Probe("remove a body", "/top", lambda stage: stage.RemovePrim("/bottom")),
    Probe("edit gravity", "/falling", _setting("/scene.physics:gravityMagnitude", "float", 2)),
    Probe("edit the step rate", "/falling", _step_faster),
)


_failures: dict[tuple[str | None, str | None, bool], str] = {}


class Result(NamedTuple):
    position: list[float]
    route: Route | None

    def gap(self, other: "Result") -> float:
        return math.dist(self.position, other.position)


def results(
    kind: "type[Pipeline]", device: Device, worker: Worker, probes: Sequence[Probe] = PROBES
) -> Coroutine[tuple[list[Result], str]]:
    """Those of the probes that ran, and why the next did not."""
    stage, found = stage_of(*_PRIMS), list[Result]()
    try:
        pipeline = yield from kind.load_coroutine(stage, device, Mode.RESOLVED, worker, checks_gpu=False)
        # A driver that hangs keeps a core busy, so the watchdog would wait for ever.
        alarm = threading.Timer(_MOST_SECONDS, pipeline.engine.abort, [f"it had not finished after {_MOST_SECONDS} s"])
        alarm.daemon = True
        with closing(pipeline), ExitStack() as exits:
            alarm.start()
            exits.callback(alarm.cancel)
            for probe in probes:
                found.append((yield from _result(pipeline, probe, device)))
    except (EngineError, DeviceError) as error:
        return found, " ".join(str(error).split()).rstrip(".")
    return found, ""


def self_check(kind: "type[Pipeline]", worker: Worker, direct: bool) -> Coroutine[str]:
    """Why the GPU is not to be trusted, or nothing. Only the first call for an interpreter and a mode takes time."""
    if (key := (worker.python, worker.packages, direct)) not in _failures:
        probes = PROBES[:_OF_THE_SELF_CHECK]
        on_cpu, problem = yield from results(kind, Device.CPU, worker, probes)
        if problem:
            raise EngineError(f"{problem}.")
        on_gpu, problem = yield from results(kind, Device.GPU if direct else Device.AUTO, worker, probes)
        for probe, gap in zip(probes, map(Result.gap, on_cpu, on_gpu), strict=False):
            if not problem and not gap < TOLERANCE:
                problem = f'in the probe "{probe.name}", {probe.body} was {gap:.2g} m from where the CPU has it'
        _failures[key] = problem and f"it failed its self-check: {problem}"
    return _failures[key]


def has_failed() -> bool:
    return any(_failures.values())


def _result(pipeline: "Pipeline", probe: Probe, device: Device) -> Coroutine[Result]:
    if probe.edit:
        probe.edit(pipeline.stage)
    routes = [edit.route for edit in (yield from pipeline.sync_coroutine()).edits]
    yield from pipeline.step_coroutine(_STEPS, None)
    if device is not Device.CPU and (state := pipeline.engine.device_state()).device is Device.CPU:
        raise EngineError(state.fallback or "CUDA finds no GPU in a worker")
    pose = pipeline.engine.poses().to_dict().get(probe.body)
    return Result(pose["position"] if pose else [math.nan] * 3, max(routes, key=list(Route).index, default=None))
