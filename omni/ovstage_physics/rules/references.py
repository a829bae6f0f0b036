"""Differences from a reference, which `compare` finds."""

from ..lint.rule import declared
from ..model.finding import Severity


def _declared(id: str, title: str, cause: str, fix: str, severity: Severity = Severity.WARNING) -> None:
    declared(id, severity, title, cause, fix=fix, subject=__doc__)


_declared(
    "built-differently",
    "ovphysx and the reference build different values.",
    "It is a mass, an inertia, a limit, a gain, a friction, or whether two shapes collide. One that does not change "
    "the motion that was compared is only noted.",
    "Author the reference's value.",
)
_declared(
    "read-differently",
    "ovphysx and the reference read a setting differently.",
    "One of them ignores it, or has another default for it.",
    "Author what both read alike, or clear the setting.",
)
_declared(
    "parameter-differs",
    "The measured motion fits a value that differs from the model's.",
    "The value is fitted on two thirds of the log, and judged on the rest. It may also be a delay of the commands, or "
    "an encoder's offset.",
    "Author the fitted value.",
)
_declared(
    "motion-differs",
    "The motion differs from the reference's, and no cause was confirmed.",
    "The finding says where and when the two diverge, and what was ruled out.",
    "Look at the notes, which --all shows.",
)
_declared(
    "run-chaotic",
    "A run differs from itself after a tiny change to its start.",
    "From then on only a difference well above that scatter can be judged.",
    "Compare a calmer motion: give the robot gains, or commands.",
)
_declared(
    "not-compared",
    "Part of the stage or of the reference was left out of the comparison.",
    "Bodies and joints are matched by name. A log judges only the joints that it measures and moves.",
    "Give the two the same names, or record a log that has them.",
)
_declared(
    "start-differs",
    "The reference and the stage start in different poses.",
    "The stage is put into that pose for the comparison. An MJCF's keyframes are dropped by its conversion.",
    "Author the pose as the joints' state.",
    Severity.INFO,
)
