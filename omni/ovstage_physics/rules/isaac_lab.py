"""Isaac Lab configurations and actuators."""

from collections.abc import Iterator

from ..lint.actuator_prims import ACTUATOR, PID, TARGETS, apis_of, control_law, joint_of, number_of
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, declared, rule
from ..model import names
from ..model.actuators import LAYER_KEY
from ..model.finding import Severity


def _declared(id: str, severity: Severity, title: str, cause: str, fix: str) -> None:
    declared(id, severity, title, cause, fix=fix, subject=__doc__)


_declared(
    "pattern-matches-nothing",
    Severity.ERROR,
    "A pattern of the configuration matches no joint.",
    "A pattern is a regular expression, and must match a joint's whole name. A value's is tried on its group alone.",
    "Correct the pattern, or name the USD file of the robot that was trained.",
)
_declared(
    "joint-claimed-twice",
    Severity.ERROR,
    "Two actuator groups, or two patterns, match one joint.",
    "A joint may have only one. Here the later counts.",
    "Narrow one of the patterns.",
)
_declared(
    "joint-gets-zero",
    Severity.WARNING,
    "A joint of a group is matched by none of the patterns of a value.",
    "Isaac Lab then silently gives it 0, and not the USD's value.",
    "Add a pattern for it.",
)
_declared(
    "limit-not-applied",
    Severity.WARNING,
    "A limit is set under a name that has no effect for this kind of actuator.",
    "velocity_limit only shapes a DC motor's curve. effort_limit_sim only limits the solver's own drive.",
    "Use the other name.",
)
_declared(
    "actuator-unstable",
    Severity.WARNING,
    "An explicit actuator's gains are too high for the step and the joint's inertia.",
    "A drive is stable at any gain, since the solver computes it. An effort that is computed before the step is not.",
    "Lower the gain, add armature, shorten sim.dt, or use an implicit actuator.",
)
_declared(
    "start-in-the-floor",
    Severity.WARNING,
    "The configured start has the robot below the ground.",
    "It is thrown out of the ground at every reset.",
    "Raise init_state.pos, or bend the legs.",
)
_declared(
    "configuration-left-out",
    Severity.INFO,
    "Part of the configuration is not simulated.",
    "That is so of actuator networks, custom classes, random events, the terrain, and Newton's solver.",
    "Expect the motion to differ from the training's by that much.",
)


@rule(
    "actuator-not-simulated",
    Severity.WARNING,
    reads=Reads.USD,
    on=[ACTUATOR],
    fix="Give the joint a drive with the same gains and effort limit, or send the efforts with set_efforts.",
)
def actuator_not_simulated(prim: PrimContext) -> Iterator[Hit]:
    """A NewtonActuator prim is not simulated, or only in part.

    ovphysx does not read it. The commands and `Simulation` compute its effort before each step, as Isaac Lab does: a
    PD law with an effort limit, a DC motor's curve and a delay. The toggle in Isaac Sim does not.
    """
    joint, session = joint_of(prim.usd), prim.usd.GetStage().GetSessionLayer()
    if not joint:
        fix = f"Point {TARGETS} at a revolute or a prismatic joint."
        yield Hit("The actuator drives nothing: it targets no revolute or prismatic joint.", TARGETS, fix=fix)
    elif not control_law(prim.usd):
        yield Hit("The joint moves by its drive alone: only a PD control law is simulated.", names.SCHEMAS)
    elif not session or str(joint.GetPath()) not in session.customLayerData.get(LAYER_KEY, {}):
        yield Hit("The joint moves by its drive alone: the actuator is not run here.", names.PRIM_TYPE)
    else:
        if number_of(prim.usd, PID, "newton:ki"):
            yield Hit("The actuator runs as a PD law, without its integral term.", "newton:ki")
        if "NewtonPositionBasedClampingAPI" in apis_of(prim.usd):
            yield Hit("The actuator runs without its effort limits by position.", "newton:lookupEfforts")
