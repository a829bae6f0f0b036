"""Mimic joints, tendons and gears."""

from collections.abc import Iterator

from ..contract import joints
from ..contract.effective import FRAMES
from ..contract.joint_columns import GEAR, RACK, REVOLUTE, TURNS
from ..contract.view import PrimView
from ..lint.assemblies import LOST_ARTICULATION, lost_articulation
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, recorded_as, rule
from ..lint.wording import short
from ..model import names
from ..model.finding import AtFault, Severity
from ..model.readback import BuiltKind

_MIMIC = "PhysxMimicJointAPI"
_TENDONS = {"PhysxTendonAxisRootAPI": BuiltKind.FIXED_TENDON, "PhysxTendonAttachmentRootAPI": BuiltKind.SPATIAL_TENDON}


@rule(
    "mimic-not-built",
    Severity.WARNING,
    reads=Reads.USD,
    explained_by=LOST_ARTICULATION,
    log_signs=["mimic joint feature"],
    on=[_MIMIC],
    fix="Put both joints in one articulation, give each finite limits, and set the referenceJoint.",
)
def mimic_not_built(prim: PrimContext) -> Iterator[Hit]:
    """A mimic joint does not follow its reference.

    ovphysx couples only joints of one articulation, and revolute joints only if they have limits.
    """
    if not prim.is_built_as(BuiltKind.JOINT | BuiltKind.LINK_JOINT):
        return
    for axis in TURNS:
        if f"{_MIMIC}:{axis}" not in prim.schemas:
            continue
        column = f"physxMimicJoint:{axis}:referenceJoint"
        reference = prim.stage.prim(target) if (target := prim.first_target(column)) else None
        lead = "The joint does not follow its reference, because"
        if not prim.is_built_as(BuiltKind.LINK_JOINT):
            yield Hit(f"{lead} it is not in an articulation.", column, explained_at=lost_articulation(prim))
        elif reference is None:
            yield Hit(f"{lead} {column} is not set.", column, fix="Name the joint that it should follow.")
        elif prim.type_name == REVOLUTE and not joints.limits(prim)["angular"].active:
            fix = "Author physics:lowerLimit and physics:upperLimit, as wide as the motion needs."
            yield Hit(f"{lead} a revolute mimic joint needs finite limits, and it has none.", joints.BOUNDS[0], fix=fix)
        elif reference.type_name == REVOLUTE and not joints.limits(reference)["angular"].active:
            fix = "Author physics:lowerLimit and physics:upperLimit on that joint, as wide as the motion needs."
            yield Hit(f"{lead} {reference.path} is revolute, and so needs finite limits too.", column, fix=fix)
        elif reference.is_built_as(BuiltKind.JOINT):
            yield Hit(f"{lead} {reference.path} is not in the articulation.", column)


@rule(
    "tendon-not-built",
    Severity.ERROR,
    reads=Reads.USD,
    explained_by=LOST_ARTICULATION,
    on=_TENDONS,
    fix="Keep the whole tendon in one articulation, with one instance name and an unbroken chain from its root.",
)
def tendon_not_built(prim: PrimContext) -> Iterator[Hit]:
    """No tendon is built for a tendon root.

    Tendons exist only in articulations.
    """
    for api, kind in _TENDONS.items():
        if api in prim.schemas and not prim.is_built_as(kind) and not prim.is_stencil:
            cause = (
                ""
                if prim.is_built_as(BuiltKind.LINK | BuiltKind.LINK_JOINT)
                else ", because it is not in an articulation"
            )
            yield Hit(
                f"ovphysx built no tendon for this {api}{cause}.", names.SCHEMAS, explained_at=lost_articulation(prim)
            )


@rule(
    "coupling-ratio-absent",
    Severity.WARNING,
    reads=Reads.ROWS,
    at_fault=AtFault.ENGINE,
    recorded=(*recorded_as("defect", GEAR, "physics:gearRatio"), *recorded_as("defect", RACK, "physics:ratio")),
    fix="Write the ratio. USD's value for it is 1.",
)
def coupling_ratio_absent(prim: PrimView) -> Iterator[Hit]:
    """A gear or a rack and pinion without a ratio gets the ratio 0.

    USD's fallback is 1. With 0, one side no longer drives the other.
    """
    column = "physics:gearRatio" if prim.type_name == GEAR else "physics:ratio"
    if prim.is_absent(column):
        yield Hit(f"The joints are not coupled: {short(column)} is absent, so the parser uses 0, not USD's 1.", column)


@rule(
    "coupling-frames-ignored",
    Severity.INFO,
    reads=Reads.ROWS,
    recorded=recorded_as("note", (GEAR, RACK), "physics:localPos0"),
    fix="Set the frames on the joints that it couples.",
)
def coupling_frames_ignored(prim: PrimView) -> Iterator[Hit]:
    """The local frames of a gear or a rack and pinion are ignored.

    ovphysx replaces them with the frames of the joints that are coupled.
    """
    for column in FRAMES:
        if any((prim.written(column) or [])[:3]):
            yield Hit(f"Its {short(column)} has no effect: ovphysx uses the frames of the coupled joints.", column)
