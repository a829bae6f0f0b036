"""Whether the engine failed to build a prim, and the cause where it is known."""

from ..contract.harmful_values import faults
from ..contract.scene import simulated_scenes
from ..model import names
from ..model.readback import Made
from .rule import Hit
from .subject import Subject, survey_of

LOOK_CLOSER = "Look at the prim with `ovstage-physics inspect`, and at what the engine logged."


def is_dropped(prim: Subject) -> bool:
    """Whether one of these rules reports the prim, and with it any value that is to blame."""
    if prim.type_name in names.JOINT_TYPES:
        return is_lost(prim, Made.JOINT | Made.LINK_JOINT)
    return is_lost_body(prim) or (names.COLLIDER in prim.schemas and is_lost(prim, Made.SHAPE))


def is_lost(prim: Subject, made: Made) -> bool:
    if not prim.has_row or prim.was_made(made) or prim.is_stencil:
        return False
    return not any(each.startswith("OmniPhysics") for part in (prim, *prim.ancestors()) for each in part.schemas)


def is_lost_body(prim: Subject) -> bool:
    is_wanted = names.RIGID_BODY in prim.schemas and prim.parsed("physics:rigidBodyEnabled")
    return bool(is_wanted) and is_lost(prim, Made.BODY | Made.LINK)


def hit_with_cause(prim: Subject, lead: str, otherwise: str) -> Hit:
    transforms = (fault for each in prim.ancestors() for fault in faults(each.row) if fault.column == names.XFORM)
    for fault in (*faults(prim.row), *faults(prim.geometry), *transforms):
        return Hit(f"{lead}: {fault.problem}.", fault.column, fix=f"{fault.remedy}.")
    owners = prim.row.targets(column := "physics:simulationOwner")
    if owners and set(owners).isdisjoint(simulated_scenes(prim.stage.rows)):
        return Hit(f"{lead}: {column} names no scene that ovphysx simulates.", column, fix="Name a scene, or clear it.")
    return Hit(f"{lead}: {otherwise}.")


def is_intangible(body: Subject) -> bool:
    """A free, dynamic body that can be seen and cannot be touched."""
    if not body.has_row or body.holding.shape_count or not body.is_dynamic or body.colliders or body.joints:
        return False
    geometry = body.geometry_below()
    return bool(geometry) and not any(names.COLLIDER in survey_of(each.usd).meant.schemas for each in geometry)
