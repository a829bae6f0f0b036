"""Physics materials."""

from collections.abc import Iterator

from ..contract.view import PrimView
from ..lint import repairs
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, alike, recorded_as, rule
from ..lint.wording import short
from ..model import names
from ..model.finding import AtFault, Severity


@rule(
    "material-friction-unauthored",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("defect", names.MATERIAL, "physics:staticFriction"),
    fix="Author both physics:staticFriction and physics:dynamicFriction.",
)
def material_friction_unauthored(prim: PrimView) -> Iterator[Hit]:
    """A material that sets no friction has 0 or 0.5, depending on who wrote the rows.

    Population publishes USD's fallback of 0, which is frictionless. Without the column the parser takes 0.5.
    """
    columns = ("physics:staticFriction", "physics:dynamicFriction")
    for column in filter(prim.is_absent, columns):
        yield Hit(
            f"It has more friction than in USD: {short(column)} is absent, so the parser uses 0.5, not 0.", column
        )
    if zeros := [column for column in columns if not prim.is_absent(column) and not prim.is_authored(column)]:
        is_rigid = not any(schema.startswith("OmniPhysics") for schema in prim.schemas)  # those have their own friction
        slides = is_rigid and columns[1] in zeros and bool(prim.stage.rows.referrers(prim.path))
        message = (
            f"{'Shapes with this material slide too easily. ' if slides else ''}Its {' and '.join(map(short, zeros))} "
            f"{'is' if len(zeros) == 1 else 'are'} not authored, which USD reads as 0. No material at all gives 0.5."
        )
        yield Hit(message, zeros[0], severity=Severity.WARNING if slides else Severity.INFO)


@rule(
    "restitution-out-of-range",
    Severity.WARNING,
    reads=Reads.USD,
    on=[names.MATERIAL],
    log_signs=["restitution must be"],
    fix="Give it a restitution of at most 1.",
)
def restitution_out_of_range(prim: PrimContext) -> Iterator[Hit]:
    """A material's restitution is above 1, and PhysX refuses the whole material.

    Its shapes get the default one, and so do not bounce at all.
    """
    if prim.has_row and (restitution := prim.parsed("physics:restitution")) > 1:
        yield Hit(f"The material has no effect, because its restitution is {restitution:g}.", "physics:restitution")


@rule(
    "material-inside-instance",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    on=[names.COLLIDER],
    at_fault=AtFault.ENGINE,
    fix="If the stage must also run on stock ovphysx, set instanceable = false on the instance.",
)
def material_inside_instance(prim: PrimContext) -> Iterator[Hit]:
    """A physics material that is bound inside an instance is lost by NVIDIA's own population.

    The USD is valid, and this project simulates it as authored. A program that loads the file with stock ovphysx gets
    the default material.
    """
    material = prim.first_target(names.PHYSICS_BINDING)
    if not material or not prim.usd.IsInstanceProxy() or not prim.stage.rows.has_schema(material, names.MATERIAL):
        return
    inside = (above.usd for above in (prim, *prim.ancestors()) if above.usd.IsInstanceProxy())
    if any(name.startswith("material:binding") for usd in inside for name in usd.GetAuthoredPropertyNames()):
        friction = prim.stage.prim(material).parsed("physics:dynamicFriction")
        message = (
            f"Its friction is {friction:g} here, as authored, but stock ovphysx ignores a material that is bound "
            "inside an instance, and uses 0.5 with no bounce."
        )
        yield Hit(message, names.PHYSICS_BINDING, repair=repairs.editable(prim))
