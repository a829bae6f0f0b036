"""Physics materials: each rule with its fault, and without."""

import pytest
from rule_cases import Fault, InUsd

pytestmark = pytest.mark.engine


def bound_inside(e):
    e.add("/Crate/ice", "Material", "PhysicsMaterialAPI", staticFriction=0.1, dynamicFriction=0.1)
    e.set("/Crate/shape", material="/Crate/ice")


CASES = [
    InUsd(
        "restitution-out-of-range",
        faulty=[Fault("/rough", lambda e: e.set("/rough", restitution=1.5))],
        healthy={"a perfect bounce": lambda e: e.set("/rough", restitution=1)},
    ),
    InUsd(
        "material-friction-unauthored",
        faulty=[Fault("/rough", lambda e: e.clear("/rough", "dynamicFriction"))],
        healthy={"an authored zero": lambda e: e.set("/rough", dynamicFriction=0)},
    ),
    InUsd(
        "material-inside-instance",
        faulty=[Fault("/crate/parts/shape", bound_inside, has_repair=True)],
        healthy={"a binding outside": lambda e: e.set("/crate", material="/rough")},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
