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
    """A symptom goes when one value is as its siblings have it, or at its default.

    Every value that the engine reads is a suspect, on the bodies that misbehave, their joints, their colliders and
    materials, what they touch, and the scene. A switch that does just what it says, such as disableGravity, is only
    noted.
    """
    if case.kind not in (Kind.LAUNCH, Kind.ADRIFT, Kind.WHIP):
        yield from parameter_suspects(case)


def _found_by_the_table(id: str, title: str, cause: str, fix: str) -> None:
    declared(id, Severity.WARNING, title, cause, fix=fix, subject=__doc__, reads=Reads.SYMPTOM)


_found_by_the_table(
    "drive-too-weak",
    "A drive's effort limit is less than its load needs.",
    "No stiffness helps then: the drive gives all that maxForce allows, and the joint sags, lags or lets go.",
    "Raise maxForce, or lighten the load.",
)
_found_by_the_table(
    "drive-too-strong",
    "A drive pushes so hard that it crushes its part, or throws its own robot over.",
    "A drive with no maxForce gives whatever its gains ask for, and contacts give way first.",
    "Give the drive the maxForce of the real motor.",
)
_found_by_the_table(
    "drive-too-soft",
    "A drive's gains are too low for its load.",
    "A drive is a spring, and rests where stiffness times error equals the load. One that keeps a velocity has only "
    "its damping to push with.",
    "Raise the gains. A hinge's are per degree, so one that was converted twice is 57 times too small.",
)
_found_by_the_table(
    "drive-too-stiff",
    "A drive is stiffer than the solver can follow.",
    "Its natural frequency is far above the rate of the steps, so contacts and other joints lose against it.",
    "Lower the gains, give the drive a maxForce, or raise physxScene:timeStepsPerSecond.",
)
_found_by_the_table(
    "drive-underdamped",
    "A drive has stiffness and too little damping, so the joint swings about its target.",
    "A damping ratio of 1 is the least at which it does not overshoot.",
    "Raise the damping, or run `ovstage-physics tune`.",
)
_found_by_the_table(
    "drive-overdamped",
    "A drive's damping is so far above its stiffness that the joint only creeps.",
    "It lags its target by damping / stiffness seconds.",
    "Lower the damping, send velocity targets too, or run `ovstage-physics tune`.",
)
_found_by_the_table(
    "drives-fight",
    "A drive holds a joint that something else is to move.",
    "Importers give every joint a drive: the followers of mimic joints and gears, those of a closed linkage, a drawer "
    "that a robot pulls, and a joint that is sent efforts or velocities.",
    "Set the gains of a passive joint to 0. For one that is sent velocities, set the stiffness to 0.",
)
_found_by_the_table(
    "limit-in-the-way",
    "A joint's limit stops a motion.",
    "The joint is pressed against it by its own drive, by the joint that it mimics, or by a robot.",
    "Widen the limit to that of the real joint, or plan within it.",
)
_found_by_the_table(
    "mimic-too-soft",
    "A compliant mimic joint gives way under load.",
    "With a naturalFrequency, the coupling is a spring that is sized for the finger's own small mass.",
    "Set naturalFrequency and dampingRatio to 0, which makes the coupling rigid.",
)
_found_by_the_table(
    "mass-too-high",
    "A body is too heavy for what moves or holds it.",
    "A mass that was meant in grams is a thousand times too high.",
    "Correct its mass, or make the drives stronger.",
)
_found_by_the_table(
    "friction-too-low",
    "A grip, a foot or a wheel slips for want of friction.",
    "Two materials are averaged, unless one asks for the least or the product. A body that slides down a slope may be "
    "meant to, and is only noted.",
    "Raise the material's friction, and look at its physxMaterial:frictionCombineMode.",
)
_found_by_the_table(
    "solver-too-coarse",
    "A symptom goes with shorter steps or more iterations, and with no other change that was tried.",
    "Light parts, stiff drives and closed linkages all need more than 60 steps a second. A finer solver also hides "
    "faults of other kinds, so look at the other findings first.",
    "Raise physxScene:timeStepsPerSecond, or the position iterations.",
)
declared(
    "motion-unexplained",
    Severity.WARNING,
    "The run shows a symptom, and no cause was confirmed.",
    "The finding gives the effort budget, and says what was ruled out. It may take two changes at once, or one that is "
    "not among the suspects. A change that ends the symptom, and that nothing points at, is listed as an alternative.",
    fix="Fix the other findings first. `ovstage-physics inspect FILE PRIM --at SECONDS` shows the loads and contacts.",
    subject=__doc__,
    reads=Reads.SYMPTOM,
    explained_by=_KNOWN_CAUSES,
)
declared(
    "diagnosis-cut-short",
    Severity.WARNING,
    "Not all that should be judged was.",
    "Experiments have a budget, which is counted in steps so that two checks agree. A very large stage is not watched.",
    fix="Raise --budget, or check a part alone.",
    subject=__doc__,
    reads=Reads.SYMPTOM,
)
