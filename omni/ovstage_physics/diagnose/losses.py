"""The bodies, shapes and joints that the stage asks for and the engine did not build, whatever the cause."""

from collections.abc import Iterator

from ..contract import joints
from ..contract.harmful_values import faults, harmful_faults
from ..contract.joint_columns import D6
from ..contract.joints import can_articulate
from ..contract.scene import simulated_scenes
from ..model import names
from ..model.finding import Severity
from ..model.paths import parent_of
from ..model.readback import Made
from ..model.repair import Opinion, Repair, Verb
from ..populate.schemas import catalog
from . import repairs
from .articulations import bodies_of, lost_articulation
from .rule import Hit
from .subject import Subject, usd_rule

_FIXED = "PhysicsFixedJoint"
_MERGE = "PhysxMeshMergeCollisionAPI"
_GPU_ONLY = {"OmniPhysicsDeformableBodyAPI": "deformable body", "PhysxParticleSystem": "particle system"}
_UNKNOWN = "Look at the prim with `ovstage-physics inspect`, and at what the engine logged."
_EXCLUDE = "physics:excludeFromArticulation"


@usd_rule(
    "collider-without-geometry",
    Severity.ERROR,
    on=[names.COLLIDER],
    remedy=f"Move {names.COLLIDER} and its settings to each shape below, making instances editable where needed.",
)
def collider_without_geometry(prim: Subject) -> Iterator[Hit]:
    """A collision API on an Xform or a Scope gives no shape.

    Isaac Sim's PhysX collects all the geometry below such a prim, and its URDF importer relies on that. ovphysx looks
    only for a single shape that is a direct child, does not merge meshes, and logs nothing.
    """
    if not _is_lost(prim, Made.SHAPE) or "Gprim" in prim.survey.meant.traits:
        return
    kind, geometry = prim.survey.kind.type_name or "typeless prim", prim.geometry_below()
    lead = f"{names.COLLIDER} is on this {kind}"
    shapes = [each for each in geometry if each.survey.kind.type_name in names.SHAPE_TYPES]
    if len(shapes) == 1 and _lends_in_vain(shapes[0], prim):
        return  # value-invalid, held-back
    if any(names.COLLIDER in each.survey.kind.schemas for each in geometry):
        yield Hit(
            f"{lead}, to no effect. The colliders below it do the work.", names.SCHEMAS, Severity.INFO, "Remove it."
        )
    elif shapes:
        message = f"Nothing collides here: {lead}, and ovphysx does not collect the geometry below it."
        yield Hit(message, names.SCHEMAS, repair=_moved_down(prim, shapes))
    else:
        message = f"Nothing collides here: {lead}, which has no geometry below it that ovphysx can build."
        yield Hit(message, names.SCHEMAS, Severity.WARNING, "Add a shape with the API on it, or remove the API.")


@usd_rule("shape-not-built", Severity.ERROR, on=[names.COLLIDER], remedy=_UNKNOWN)
def shape_not_built(prim: Subject) -> Iterator[Hit]:
    """A collider gives no shape.

    Its size, scale or mesh is invalid, or ovphysx cannot build its type, or the engine dropped it for another reason.
    """
    lead = "Nothing collides here"
    if prim.type_name == "Plane" and prim.body and prim.body.is_dynamic:  # the shape is made, and never attached
        yield Hit(f"{lead}: a dynamic body cannot have a Plane.", names.PRIM_TYPE, fix="Use a thin Cube.")
    if not _is_lost(prim, Made.SHAPE) or "Gprim" not in prim.survey.kind.traits:
        return
    if prim.body and _is_lost_body(prim.stage.prim(prim.body.path)):
        return
    if prim.survey.kind.type_name not in names.SHAPE_TYPES:
        message = f"{lead}: ovphysx builds no rigid shape from a {prim.survey.kind.type_name}."
        yield Hit(message, names.PRIM_TYPE, fix=f"Use one of: {', '.join(names.SHAPE_TYPES)}.")
    else:
        yield _with_cause(prim, lead, "ovphysx built no shape for this collider")


@usd_rule("body-not-built", Severity.ERROR, on=[names.RIGID_BODY], remedy=_UNKNOWN)
def body_not_built(prim: Subject) -> Iterator[Hit]:
    """A rigid body is not simulated.

    It is inside an instance, its transform is invalid, its owner is no scene, or the engine had another reason.
    """
    if not _is_lost_body(prim):
        return
    if prim.usd.IsInstanceProxy():
        fix = "Set instanceable = false on the prims above it, and instance only its geometry."
        message = "The body does not move, because it is inside an instance, where ovphysx builds none."
        yield Hit(message, names.SCHEMAS, fix=fix, repair=repairs.editable(prim))
    else:
        yield _with_cause(prim, "The body does not move", "ovphysx built no body for it")


@usd_rule("joint-not-built", Severity.ERROR, on=[D6], remedy=_UNKNOWN)
def joint_not_built(prim: Subject) -> Iterator[Hit]:
    """A joint is not built.

    It closes a loop in an articulation, or joins nothing that can move, or the engine dropped it for another reason.
    The joint that holds an articulation's base becomes no object, and if it is a fixed joint nothing is lost.
    """
    if not _is_lost(prim, Made.JOINT | Made.LINK_JOINT) or not prim.parsed("physics:jointEnabled"):
        return
    targets = [target for side in names.JOINT_ENDS for target in prim.row.targets(side)]
    bodies = bodies_of(prim)
    if any(map(_is_lost_body, bodies)) or not all(target in prim.stage.rows for target in targets):
        return  # body-not-built, target-missing
    links = [body for body in bodies if body.was_made(Made.LINK)]
    lead = "The joint does nothing"
    if len({body.path for body in bodies}) < len(bodies):
        yield Hit(f"{lead}: both its ends are on one body.", names.BODY1, fix="Point one end at another body.")
    elif not any(body.is_dynamic for body in bodies) and targets:
        if not lost_articulation(prim):
            fix = f"Name a body that has {names.RIGID_BODY} and is not kinematic."
            yield Hit(f"{lead}: neither end is a dynamic body.", names.BODY1, Severity.WARNING, fix)
    elif len(links) == 2 and can_articulate(prim):
        fix = f"Merge joints between one pair of bodies into a D6 joint. To close a true loop, set {_EXCLUDE}."
        yield Hit(f"{lead}: it closes a loop, and an articulation must be a tree.", _EXCLUDE, fix=fix)
    elif len(links) == 1 and can_articulate(prim) and sum(body.is_dynamic for body in bodies) == 1:
        if not _is_rigid(prim):
            fix = "Fix a base link to the world, and hang this joint from that link."
            yield Hit("The joint does not move: an articulation's joint to the world welds its base.", fix=fix)
    else:
        yield _with_cause(prim, lead, "ovphysx did not build it")


@usd_rule(
    "articulation-loop",
    Severity.WARNING,
    on=[D6],
    remedy=f"Set {_EXCLUDE} on the joint of the loop that matters least, or merge stacked joints into a D6 joint.",
)
def articulation_loop(prim: Subject) -> Iterator[Hit]:
    """A joint closes a loop, and the engine chose to leave it out of the articulation.

    It is built as a plain joint, which is softer and has no joint state.
    """
    is_plain = prim.was_made(Made.JOINT) and can_articulate(prim)
    if is_plain and sum(body.was_made(Made.LINK) for body in bodies_of(prim)) == 2:
        yield Hit("The joint closes a loop, so it is built outside the articulation, with no joint state.", _EXCLUDE)


@usd_rule("needs-gpu", Severity.WARNING, on=_GPU_ONLY, blames_engine=True, remedy="Run with --device gpu.")
def needs_gpu(prim: Subject) -> Iterator[Hit]:
    """Deformable bodies and particles are not simulated on the CPU.

    PhysX has them only on the GPU.
    """
    for trait, what in _GPU_ONLY.items():
        if trait in prim.survey.kind.traits and not prim.stage.on_gpu:
            yield Hit(f"This {what} does not move, because the simulation runs on the CPU.")


def is_dropped(prim: Subject) -> bool:
    """Whether one of these rules reports the prim, and with it any value that is to blame."""
    if prim.type_name in names.JOINT_TYPES:
        return _is_lost(prim, Made.JOINT | Made.LINK_JOINT)
    return _is_lost_body(prim) or (names.COLLIDER in prim.schemas and _is_lost(prim, Made.SHAPE))


def _is_lost(prim: Subject, made: Made) -> bool:
    if not prim.has_row or prim.was_made(made) or prim.is_stencil:
        return False
    return not any(each.startswith("OmniPhysics") for part in (prim, *prim.ancestors()) for each in part.schemas)


def _lends_in_vain(shape: Subject, holder: Subject) -> bool:
    row = shape.stage.population.rows.get(shape.path)
    return parent_of(shape.path) == holder.path and row is not None and bool(harmful_faults(row))


def _is_lost_body(prim: Subject) -> bool:
    is_wanted = names.RIGID_BODY in prim.schemas and prim.parsed("physics:rigidBodyEnabled")
    return bool(is_wanted) and _is_lost(prim, Made.BODY | Made.LINK)


def _is_rigid(joint: Subject) -> bool:
    locked = [limit for limit in joints.limits(joint).values() if limit.active and limit.values[0] >= limit.values[1]]
    return joint.type_name == _FIXED or len(locked) >= (6 if joint.type_name == D6 else 1)


def _with_cause(prim: Subject, lead: str, otherwise: str) -> Hit:
    transforms = (fault for each in prim.ancestors() for fault in faults(each.row) if fault.column == names.XFORM)
    for fault in (*faults(prim.row), *faults(prim.geometry), *transforms):
        return Hit(f"{lead}: {fault.problem}.", fault.column, fix=f"{fault.remedy}.")
    owners = prim.row.targets(column := "physics:simulationOwner")
    if owners and set(owners).isdisjoint(simulated_scenes(prim.stage.rows)):
        return Hit(f"{lead}: {column} names no scene that ovphysx simulates.", column, fix="Name a scene, or clear it.")
    return Hit(f"{lead}: {otherwise}.")


def _moved_down(holder: Subject, shapes: list[Subject]) -> Repair:
    apis = [name for name in holder.survey.kind.applied if "Collision" in name and ":" not in name]
    apis += [name for name in ("PhysxTriggerAPI",) if name in holder.schemas]
    settings = {api: [name for name in holder.survey.declared if api in catalog().declaring(name)] for api in apis}
    if not repairs.is_movable(holder, *(name for each in settings.values() for name in each)):
        return ()
    opinions = [Opinion(holder.path, Verb.REMOVE, api) for api in apis]
    shared = () if names.RIGID_BODY not in holder.schemas else ("physics:simulationOwner",)
    for name in (name for each in settings.values() for name in each if name not in shared):
        opinions += repairs.blocked(holder, name)
    for shape in shapes:
        is_mesh = shape.survey.kind.type_name == "Mesh"
        for api in apis:
            if api != _MERGE and (is_mesh or api in (names.COLLIDER, "PhysxCollisionAPI", "PhysxTriggerAPI")):
                values = (each for name in settings[api] for each in repairs.copied(holder, name, shape.path))
                opinions += repairs.editable(shape, Opinion(shape.path, Verb.APPLY, api), *values)
    return tuple(dict.fromkeys(opinions))
