"""Parts whose size, weight or place does not fit the rest."""

import math
from collections.abc import Iterator

import numpy as np
from pxr import Pcp, Usd

from ..contract.joint_columns import REVOLUTE
from ..lint.assemblies import axis_of, is_rotor
from ..lint.bounds import bounds_in, is_drawn, solid_parts
from ..lint.contexts import PrimContext
from ..lint.props import Props
from ..lint.repairs import with_value
from ..lint.rule import Hit, Reads, Trait, alike, rule
from ..lint.wording import number, quantity
from ..model import names
from ..model.cells import Array
from ..model.finding import Severity
from ..model.readback import BuiltKind
from ..model.transforms import unscaled

_DENSEST, _AIR = 22_600, 1.2  # kg/m^3. The first is osmium's
_FAR_OFF = 0.3  # of the drawn geometry's length


def _may_be_absurd(props: Props) -> Array:
    units = props.first.units
    densities = props.masses * units.kilograms_per_unit / (props.volumes * units.meters_per_unit**3)
    return np.asarray(~((densities > 1.1 * _AIR / 10) & (densities < 0.9 * _DENSEST) & (props.skews < 1e-3)))


@rule(
    "density-absurd",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=_may_be_absurd,
    on=[names.RIGID_BODY],
    explained_by=["reference-units-differ", "stage-units-unauthored"],
    fix="Check the units of physics:mass and physics:density. Grams that are read as kilograms are the usual mistake.",
)
def density_absurd(prim: PrimContext) -> Iterator[Hit]:
    """A body is denser than any metal, or lighter than air.

    Its mass is divided by the volume of its bounding box. A light body, a tiny one, and one of less than ten times
    osmium's density are only noted, until an experiment shows that the mass does harm.
    """
    if not prim.has_row or not prim.is_dynamic or not (mass := prim.built.mass):
        return
    if not any(part.is_authored("physics:mass") or part.is_authored("physics:density") for part in prim.parts()):
        return
    if (box := bounds_in(prim, prim.geometry_below)) is None or not (volume := math.prod((box[1] - box[0]).tolist())):
        return
    units = prim.units
    density = mass * units.kilograms_per_unit / (volume * units.meters_per_unit**3)
    if density > _DENSEST or density < _AIR / 10:
        is_token = np.max(box[1] - box[0]) * units.meters_per_unit < 0.03
        is_in_grams = 100 < density / 1000 < _DENSEST
        likely = float(number(mass / 1000 if is_in_grams else mass * 1000 / density))
        hint = "Read as grams, it is" if is_in_grams else "With the density of water, it would weigh"
        yield Hit(
            f"The body weighs {quantity(mass, 'mass', units)}, which is {number(density)} kg/m^3 for a box of its "
            f"size. {hint} {quantity(likely, 'mass', units)}.",
            "physics:mass",
            severity=Severity.INFO if density < 10 * _DENSEST or is_token else None,
            proposal=with_value(prim, "physics:mass", likely, api=names.MASS),
            explained_at=["/", *(above.path for above in (prim, *prim.ancestors()))],
        )


@rule(
    "collider-off-visual",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    on=[names.RIGID_BODY],
    fix="Give the collider the transform of the visual geometry. Check its axis and its scale.",
)
def collider_off_visual(prim: PrimContext) -> Iterator[Hit]:
    """A body's colliders reach far outside its visual geometry.

    It then touches things that it seems to be clear of. A collider that is smaller than its visual is common, and is
    not reported. Links of a robot, which often get a rough shape, are only noted, unless the shape is turned or apart.
    """
    if not prim.has_row or not prim.is_dynamic or not prim.is_built_as(BuiltKind.BODY | BuiltKind.LINK):
        return
    colliders = solid_parts(prim)
    drawn = [gprim for gprim in prim.geometry_below if names.COLLIDER not in gprim.schemas and is_drawn(gprim)]
    if not colliders or not drawn:
        return
    solid, seen = bounds_in(prim, colliders), bounds_in(prim, drawn)
    if solid is None or seen is None:
        return
    sides, solid_sides = seen[1] - seen[0], solid[1] - solid[0]
    excess = float(np.maximum(seen[0] - solid[0], solid[1] - seen[1]).max())
    lack = float(np.maximum(solid[0] - seen[0], seen[1] - solid[1]).max())
    if excess < _FAR_OFF * sides.max() or (lack < _FAR_OFF * sides.max() and any(map(is_drawn, colliders))):
        return
    is_same_size = np.allclose(np.sort(sides), np.sort(solid_sides), rtol=0.15)
    is_turned = is_same_size and not np.allclose(sides, solid_sides, rtol=0.3)
    is_plain = is_same_size or excess > 2 * sides.max() or not prim.joints
    yield Hit(
        f"The body's collider reaches {quantity(excess, 'length', prim.units)} outside its visual, which is "
        f"{quantity(sides.max(), 'length', prim.units)} long.{' It lies along another axis.' if is_turned else ''}",
        severity=None if is_plain else Severity.INFO,
    )


@rule(
    "wheel-across-its-axle",
    Severity.WARNING,
    reads=Reads.USD,
    on=[REVOLUTE],
    explained_by=["collider-off-visual"],
    fix="Correct the joint's physics:axis or its frames, or turn the wheel.",
)
def wheel_across_its_axle(prim: PrimContext) -> Iterator[Hit]:
    """A driven wheel turns about a diameter, like a spun coin.

    The wheel is a disc whose one collider is a Cylinder, on a hinge with a target velocity and no limits.
    """
    if not prim.has_row or not prim.parsed("drive:angular:physics:targetVelocity") or not is_rotor(prim):
        return
    wheel = next(body for body in reversed(prim.joined_bodies) if len(body.joints) == 1)
    if [collider.type_name for collider in wheel.colliders] != ["Cylinder"]:
        return
    disc = wheel.colliders[0]
    own, box = "XYZ".index(disc.parsed("axis")), bounds_in(disc, [disc])
    is_disc = box is not None and (box[1] - box[0])[own] < (box[1] - box[0]).max()
    if is_disc and (along := abs(unscaled(disc.world)[own, :3] @ axis_of(prim)[1])) < 0.9:
        angle = math.degrees(math.acos(along))
        message = f"The wheel tumbles: its own axis is {number(angle)} deg from the joint's."
        yield Hit(message, "physics:axis", explained_at=[wheel.path])


@rule(
    "reference-units-differ",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    on=[Trait.ANY],
    fix="Scale the prim that has the reference.",
)
def reference_units_differ(prim: PrimContext) -> Iterator[Hit]:
    """A referenced file has another unit of length, and no scale makes up for it.

    USD never converts units. A part that was drawn in millimetres is a thousand times too large in a stage in metres.
    """
    usd = prim.usd
    if not (usd.HasAuthoredReferences() or usd.HasAuthoredPayloads()):
        return
    own = prim.units.meters_per_unit
    for theirs, name in _units_brought_in(usd):
        if math.isclose(theirs, own, rel_tol=1e-3) or not theirs > 0:
            continue
        rows, wanted = prim.stage.rows, theirs / own
        colliders = [
            prim.stage.prim(path) for path in rows.tree.under(prim.path) if rows.has_schema(path, names.COLLIDER)
        ]
        if (box := bounds_in(prim, colliders)) is None or not np.allclose(np.abs(prim.world_scale), 1, rtol=0.01):
            continue
        # Files often carry a unit that their content was not drawn in, so the size must be the less likely one too.
        metres = float(np.max(box[1] - box[0])) * own
        if metres and abs(math.log(metres * wanted / 0.3)) < abs(math.log(metres / 0.3)):
            yield Hit(
                f"It is {number(metres)} m long where {name} means {number(metres * wanted)} m: that file's "
                f"metersPerUnit is {theirs:g}, and the stage's is {own:g}.",
                fix=f"Scale the prim by {wanted:g}.",
            )


def _units_brought_in(prim: Usd.Prim) -> set[tuple[float, str]]:
    """The metersPerUnit and the name of each file that the prim itself brings in, and that says what its unit is."""
    arcs = (node for node in prim.GetPrimIndex().rootNode.children if not node.IsDueToAncestor())
    layers = (
        node.layerStack.identifier.rootLayer
        for node in arcs
        if node.arcType in (Pcp.ArcTypeReference, Pcp.ArcTypePayload)
    )
    roots = (layer.pseudoRoot for layer in layers)
    return {
        (root.GetInfo("metersPerUnit"), root.layer.GetDisplayName()) for root in roots if root.HasInfo("metersPerUnit")
    }
