"""Names that ovphysx does not know: each rule with its fault, and without."""

import pytest
from faults import ELBOW, TYPES, hinge, raw, retype
from rule_cases import Fault, InUsd
from stage_editor import MASS

pytestmark = pytest.mark.engine


CASES = [
    InUsd(
        "type-unknown",
        faulty=[
            Fault(ELBOW, lambda e: retype(e, ELBOW, "RevolutePhysicsJoint"), has_repair=True),
            Fault("/floor", lambda e: retype(e, "/floor", "plane"), has_repair=True),
        ],
        healthy={"another tool's type": lambda e: e.add("/it", "StudioMarker")},
    ),
    InUsd(
        "api-unknown",
        faulty=[
            Fault("/box", lambda e: (e.unapply("/box", MASS), e.set("/box", "PhysicMassAPI")), has_repair=True),
            Fault(
                ELBOW,
                lambda e: (e.unapply(ELBOW, "PhysicsDriveAPI:angular"), e.set(ELBOW, "PhysicsDriveAPI")),
                has_repair=True,
            ),
            Fault("/box", lambda e: e.set("/box", "PhysxParticleClothAPI")),
        ],
        healthy={"another tool's API": lambda e: e.set("/box", "StudioLabelAPI")},
    ),
    InUsd(
        "attribute-unknown",
        faulty=[
            Fault("/box", lambda e: raw(e, "/box", "physics:centreOfMass", TYPES.Float3, (0, 0, 0.1)), has_repair=True),
            Fault(ELBOW, lambda e: raw(e, ELBOW, "drive:angular:targetPosition", TYPES.Float, 20), has_repair=True),
            Fault("/rough", lambda e: raw(e, "/rough", "physics:friction", TYPES.Float, 0.3)),
        ],
        healthy={"an exporter's note": lambda e: raw(e, ELBOW, "physics:sourceIndex", TYPES.Int, 3)},
    ),
    InUsd(
        "attribute-type-wrong",
        faulty=[
            Fault("/box", lambda e: raw(e, "/box", "physics:mass", TYPES.String, "2")),
            Fault("/box", lambda e: raw(e, "/box", "physics:velocity", TYPES.Float, 2)),
        ],
        healthy={"a double for a float": lambda e: raw(e, "/box", "physics:mass", TYPES.Double, 2)},
    ),
    InUsd(
        "token-unknown",
        faulty=[Fault(ELBOW, lambda e: e.set(ELBOW, axis="y"), has_repair=True)],
        healthy={"another axis": lambda e: hinge(e, axis="Z")},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
