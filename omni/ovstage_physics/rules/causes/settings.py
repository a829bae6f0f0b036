"""Parameters that an experiment finds at fault, and symptoms for which it finds no cause."""

from collections.abc import Iterator

from ...analysis.symptom import Kind
from ...lint.rule import Reads, declared, rule
from ...model.finding import Severity
from .candidates import parameter_suspects
from .case import Case, Suspect
from .parameters import SETTING

# The audit's findings that account for any odd motion of what they stand on.
_KNOWN_CAUSES = """
articulation-axis-locked articulation-link-kinematic articulation-loop articulation-not-built body-default-mass
body-not-built body-without-collider centre-of-mass-outside collider-in-two-groups collider-off-visual
collider-without-geometry concave-mesh-as-hull density-absurd drive-speed-held-by-stiffness drive-without-gain
driven-joint-disabled gravity-direction-zero gravity-off-scale gravity-unresolved group-inversion-ignored
group-merge-ignored held-back inertia-off-scale joint-limit-absent joint-limit-one-sided joint-not-built
joint-pose-without-state joint-snaps joint-starts-outside-limits joints-stacked limit-in-radians mimic-against-limits
mimic-not-built nested-body-loose reference-units-differ rest-offset-off-scale robot-without-drives scene-disabled
scene-passed-over shape-not-built speed-cap-below-target stage-units-unauthored tendon-not-built value-invalid
wheel-across-its-axle wheel-has-limits
""".split()


@rule(SETTING, Severity.WARNING, reads=Reads.SYMPTOM, on=list(Kind), fix="Clear the value, or correct it.")
def setting_at_fault(case: Case) -> Iterator[Suspect]:
    """A symptom ends when one value is set to its siblings' value, or to its default.

    Every value that the engine reads is a suspect, on the bodies that misbehave, their joints, their colliders and
    materials, what they touch, and the scene. A switch that does just what it says, such as disableGravity, is only
    noted.
    """
    if case.kind not in (Kind.LAUNCH, Kind.ADRIFT, Kind.WHIP):
        yield from parameter_suspects(case)


def _parameter_finding(id: str, title: str, cause: str, fix: str) -> None:
    declared(id, Severity.WARNING, title, cause, fix=fix, subject=__doc__, reads=Reads.SYMPTOM)


_parameter_finding(
    "drive-too-weak",
    "A drive's effort limit is less than its load needs.",
    "No stiffness helps then: the drive is saturated at maxForce, and the joint sags, lags or lets go.",
    "Raise the effort limit, maxForce, or lighten the load.",
)
_parameter_finding(
    "drive-too-strong",
    "A drive pushes so hard that it crushes its part, or throws its own robot over.",
    "A drive with no maxForce gives whatever its gains ask for, and contacts give way first.",
    "Set maxForce to the real motor's effort limit.",
)
_parameter_finding(
    "drive-too-soft",
    "A drive's gains are too low for its load.",
    "A drive is a spring, and rests where stiffness times error equals the load. A velocity drive has only "
    "its damping as a gain.",
    "Raise the gains. A hinge's are per degree, so one that was converted twice is 57 times too small.",
)
_parameter_finding(
    "drive-too-stiff",
    "A drive is stiffer than the solver can follow.",
    "Its natural frequency is far above the step rate, so contacts and other joints give way to it.",
    "Lower the gains, give the drive a maxForce, or raise physxScene:timeStepsPerSecond.",
)
_parameter_finding(
    "drive-underdamped",
    "A drive has stiffness and too little damping, so the joint oscillates about its target.",
    "A damping ratio of 1 is the least at which it does not overshoot.",
    "Raise the damping, or run `ovstage-physics tune`.",
)
_parameter_finding(
    "drive-overdamped",
    "A drive's damping is so far above its stiffness that the joint only creeps.",
    "It lags its target by damping / stiffness seconds.",
    "Lower the damping, send velocity targets too, or run `ovstage-physics tune`.",
)
_parameter_finding(
    "drives-fight",
    "A drive holds a joint that something else is to move.",
    "Importers give every joint a drive: the followers of mimic joints and gears, those of a closed linkage, a drawer "
    "that a robot pulls, and a joint under effort or velocity control.",
    "Set the gains of a passive joint to 0. For velocity control, set the stiffness to 0.",
)
_parameter_finding(
    "limit-in-the-way",
    "A joint's limit stops a motion.",
    "The joint is pressed against it by its own drive, by the joint that it mimics, or by a robot.",
    "Widen the limit to that of the real joint, or plan within it.",
)
_parameter_finding(
    "mimic-too-soft",
    "A compliant mimic joint gives way under load.",
    "With a naturalFrequency, the coupling is a spring that is sized for the finger's own small mass.",
    "Set naturalFrequency and dampingRatio to 0, which makes the coupling rigid.",
)
_parameter_finding(
    "mass-too-high",
    "A body is too heavy for what moves or holds it.",
    "A mass that was meant in grams is a thousand times too high.",
    "Correct its mass, or make the drives stronger.",
)
_parameter_finding(
    "friction-too-low",
    "A grip, a foot or a wheel slips, because its friction is too low.",
    "Two materials are averaged, unless one has the mode min or multiply. A body that slides down a slope may be "
    "meant to, and is only noted.",
    "Raise the material's friction, and look at its physxMaterial:frictionCombineMode.",
)
_parameter_finding(
    "solver-too-coarse",
    "A symptom ends with shorter steps or more iterations, and with no other change that was tried.",
    "Light parts, stiff drives and closed linkages all need a step rate above 60 Hz. A finer solver also "
    "hides faults of other kinds, so look at the other findings first.",
    "Raise physxScene:timeStepsPerSecond, or the position iterations.",
)
declared(
    "motion-unexplained",
    Severity.WARNING,
    "The run shows a symptom, and no cause was confirmed.",
    "The finding gives the effort budget, and says what was ruled out. It may take two changes at once, or one that is "
    "not among the suspects. A change that ends the symptom with no supporting evidence is listed as an alternative.",
    fix="Fix the other findings first. `ovstage-physics inspect FILE PRIM --at SECONDS` shows the loads and contacts.",
    subject=__doc__,
    reads=Reads.SYMPTOM,
    explained_by=_KNOWN_CAUSES,
)
declared(
    "diagnosis-cut-short",
    Severity.WARNING,
    "The diagnosis is incomplete.",
    "Experiments have a budget, which is counted in steps so that two checks agree. A very large stage is not watched.",
    fix="Raise --budget, or check a part alone.",
    subject=__doc__,
    reads=Reads.SYMPTOM,
)
