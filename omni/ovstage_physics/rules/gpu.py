"""The GPU."""

from collections.abc import Iterator

from ..contract import gpu_buffers
from ..contract.components import slots
from ..contract.scene import simulated_scenes
from ..lint.contexts import StageContext
from ..lint.repairs import applied
from ..lint.rule import Hit, Reads, rule
from ..model import names
from ..model.finding import AtFault, Severity
from ..model.repair import Opinion, Verb

_LARGEST = 2**32 - 1
_SCENE_SLOTS = slots(names.SCENE, frozenset({names.PHYSX_SCENE}))


@rule(
    "gpu-not-used",
    Severity.WARNING,
    reads=Reads.DEVICE,
    log_signs=["CUDA context manager", "Cuda Context Manager", "falling back to CPU sim", "switching to software"],
    at_fault=AtFault.ENGINE,
    fix="Run `ovstage-physics doctor --gpu`. To do without the GPU, use the device cpu.",
)
def gpu_not_used(stage: StageContext) -> Iterator[Hit]:
    """The device is auto and there is a GPU, but the simulation runs on the CPU.

    Either the GPU failed the self-check that comes before its first use, or ovphysx has left it since.
    """
    if fallback := stage.device_state().fallback:
        yield Hit(f"The GPU is not used: {fallback}.")


@rule(
    "gpu-buffer-full",
    Severity.ERROR,
    reads=Reads.DEVICE,
    log_signs=gpu_buffers.SIGNS,
    fix="Raise the attribute on the scene, which needs PhysxSceneAPI.",
)
def gpu_buffer_full(stage: StageContext) -> Iterator[Hit]:
    """One of PhysX's buffers on the GPU has overflowed, and contacts were dropped.

    Their sizes are fixed when the scene is built. Bodies pass through each other, and only the log says so. The fix
    leaves room for twice what PhysX asked for, since a pile that is still growing needs more.
    """
    scenes = simulated_scenes(stage.rows)
    for column, needed in stage.device_state().shortfalls.items():
        size = max(
            [stage.prim(scene).parsed(column) for scene in scenes]
            or [_SCENE_SLOTS[column].column.default_at(stage.units)]
        )
        enough = min(_LARGEST, 1 << (2 * max(size, needed) - 1).bit_length())
        lack = f"is {size:,}, and PhysX needs {needed:,}" if needed else f"is {size:,}, which is too few"
        repair = tuple(
            opinion
            for scene in scenes
            for opinion in (
                *applied(stage.prim(scene), names.PHYSX_SCENE),
                Opinion(scene, Verb.SET, column, enough, "uint"),
            )
        )
        fix = f"Set {column} to {enough:,} on {'the' if scenes else 'a new'} PhysicsScene, with PhysxSceneAPI."
        yield Hit(
            f"Contacts were dropped on the GPU: {column} {lack}.", column, fix=fix, repair=repair, prims=(*scenes,)
        )
