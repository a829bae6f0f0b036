"""Physics that composition leaves out: each rule with its fault, and without."""

import pytest
from faults import TYPES, in_variant, raw
from rule_cases import Fault, InUsd
from stage_editor import MASS

pytestmark = pytest.mark.engine


def unloaded(e):
    e.add("/cargo", "Xform").GetPayloads().AddInternalPayload("/Crate")
    e.stage.Unload("/cargo")


CASES = [
    InUsd(
        "opinion-inside-instance",
        faulty=[
            Fault("/crate/parts", lambda e: raw(e, "/crate/parts/shape", "size", TYPES.Double, 0.3), has_repair=True)
        ],
        healthy={
            "a colour inside an instance": lambda e: raw(e, "/crate/parts/shape", "primvars:tint", TYPES.Float, 1)
        },
    ),
    InUsd(
        "physics-in-unselected-variant",
        faulty=[Fault("/toy", in_variant, has_repair=True), Fault("/toy", lambda e: in_variant(e, "plain"))],
        healthy={"a selected variant": lambda e: in_variant(e, "solid")},
    ),
    InUsd(
        "payload-unloaded",
        faulty=[Fault("/cargo", unloaded)],
        healthy={
            "a loaded payload": lambda e: (
                e.add("/cargo", "Xform", at=(9, 0, 0)).GetPayloads().AddInternalPayload("/Crate")
            )
        },
    ),
    InUsd(
        "override-without-prim",
        faulty=[Fault("/arm/hand", lambda e: e.set("/arm/hand", MASS, mass=3))],
        healthy={"an over without physics": lambda e: e.set("/arm/hand", at=(0, 0, 1))},
    ),
    InUsd(
        "layer-missing",
        faulty=[Fault("/it", lambda e: e.add("/it", "Xform").GetReferences().AddReference("./gone.usda"))],
        healthy={
            "a reference in the same layer": lambda e: (
                e.add("/it", "Xform", at=(9, 0, 0)).GetReferences().AddInternalReference("/Crate")
            )
        },
    ),
    InUsd(
        "composition-error",
        faulty=[Fault("/it", lambda e: e.add("/it", "Xform").GetReferences().AddInternalReference("/gone"))],
        healthy={
            "a reference to a prim that exists": lambda e: (
                e.add("/it", "Xform", at=(9, 0, 0)).GetReferences().AddInternalReference("/Crate")
            )
        },
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
