"""`doctor --gpu`: the same motions and edits on the CPU and on the GPU, side by side."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from pxr import Sdf, Usd

from ..model.edits import Route
from ..model.errors import EngineError
from ..model.options import Device, Mode
from ..simulation import gpu_self_check
from ..simulation.pipeline import Pipeline
from ..simulation.probe_scenes import arm, box, stage_of
from ..simulation.slices import at_once
from ..workers.interpreter import Worker

MODES = {"GPU": Device.AUTO, "DirectGPU": Device.GPU}
_STEPS = 45
_TOLERANCE = 0.02  # m
_PATIENCE = 60.0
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


class Verdict(NamedTuple):
    """How one probe went in one mode."""

    probe: str
    mode: str
    agrees: bool
    detail: str


class _Result(NamedTuple):
    position: list[float]
    route: Route | None


def verdicts() -> Iterator[Verdict]:
    on_cpu = list(_results(Device.CPU))
    for mode, device in MODES.items():
        failure = at_once(gpu_self_check.failure(Worker(), direct=device is Device.GPU))
        yield Verdict("the self-check", mode, not failure, failure or "ok")
        with closing(_results(device)) as results:
            for probe, expected in zip(PROBES, on_cpu, strict=True):
                try:
                    yield _verdict(probe, mode, expected, next(results))
                except EngineError as error:
                    yield Verdict(probe.name, mode, False, " ".join(str(error).split()))
                    break


def _results(device: Device) -> Generator[_Result, None, None]:
    stage = stage_of(*_PRIMS)
    loading = Pipeline.load_in_slices(stage, device, Mode.RESOLVED, Worker(patience=_PATIENCE), checks_gpu=False)
    with closing(at_once(loading)) as pipeline:
        for probe in PROBES:
            if probe.edit:
                probe.edit(stage)
            routes = [edit.route for edit in pipeline.sync().edits]
            pipeline.step(_STEPS)
            if fallback := pipeline.engine.device_state().fallback:
                raise EngineError(fallback)
            pose = pipeline.engine.poses().to_dict().get(probe.body)
            yield _Result(
                pose["position"] if pose else [math.nan] * 3, max(routes, key=list(Route).index, default=None)
            )


def _verdict(probe: Probe, mode: str, expected: _Result, found: _Result) -> Verdict:
    gap = math.dist(expected.position, found.position)
    agrees = gap < _TOLERANCE
    detail = f"{'ok' if agrees else 'DIFFERS'}, {1000 * gap:.1f} mm" + (f", {found.route}" if found.route else "")
    return Verdict(probe.name, mode, agrees, detail)
