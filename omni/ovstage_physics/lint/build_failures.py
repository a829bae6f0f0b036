"""Whether the engine failed to build a prim, and the cause where it is known."""

from collections.abc import Collection

from ..contract.harmful_values import Harm, faults
from ..contract.scene import simulated_scenes
from ..model import names
from ..model.readback import BuiltKind
from .contexts import PrimContext, authored_names_of
from .rule import Hit

LOOK_CLOSER = "Look at the prim with `ovstage-physics inspect`, and at what the engine logged."


def is_lost(prim: PrimContext, kind: BuiltKind) -> bool:
    if not prim.has_row or prim.is_built_as(kind) or prim.is_stencil:
        return False
    return not any(api.startswith("OmniPhysics") for part in (prim, *prim.ancestors()) for api in part.schemas)


def is_lost_body(prim: PrimContext) -> bool:
    is_wanted = names.RIGID_BODY in prim.schemas and prim.parsed("physics:rigidBodyEnabled")
    return bool(is_wanted) and is_lost(prim, BuiltKind.BODY | BuiltKind.LINK)


def hit_with_cause(prim: PrimContext, lead: str, otherwise: str, explained_at: Collection[str] = ()) -> Hit:
    """A hit for a prim that was not built, which names the value or the owner that is to blame if one is."""
    above = (fault for ancestor in prim.ancestors() for fault in faults(ancestor.row) if fault.column == names.XFORM)
    suspects = (*faults(prim.row), *faults(prim.geometry), *above)
    # A harmful setting is simulated as if it were not authored, so any other fault is the likelier cause.
    if fault := min(suspects, key=lambda fault: fault.harm is Harm.SETTING, default=None):
        return Hit(f"{lead}: {fault.problem}.", fault.column, fix=f"{fault.fix}.", explained_at=explained_at)
    owners = prim.row.targets(column := "physics:simulationOwner")
    if owners and set(owners).isdisjoint(simulated_scenes(prim.stage.rows)):
        message = f"{lead}: {column} names no scene that ovphysx simulates."
        return Hit(message, column, fix="Name a scene, or clear it.", explained_at=explained_at)
    return Hit(f"{lead}: {otherwise}.", explained_at=explained_at)


def is_intangible(body: PrimContext) -> bool:
    """Whether a free, dynamic body has visual geometry and no collider."""
    if not body.has_row or body.built.shape_count or not body.is_dynamic or body.colliders or body.joints:
        return False
    geometry = body.geometry_below
    return bool(geometry) and not any(
        names.COLLIDER in authored_names_of(gprim.usd).meant.schemas for gprim in geometry
    )
