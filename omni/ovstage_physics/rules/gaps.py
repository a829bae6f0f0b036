"""What the settings require, and what could not be checked."""

from ..lint.rule import declared
from ..model.finding import INCOMPLETE, Severity

declared(
    INCOMPLETE,
    Severity.ERROR,
    "A check could not be completed.",
    "An error in ovstage-physics, or the end of the engine's process, stopped one rule or the experiments. The other "
    "findings stand, but they may not be all. It cannot be ignored, and the exit status is 2.",
    fix="Fix the other findings, and check again. If it stays, please report it.",
    subject=__doc__,
)
declared(
    "required-test-fails",
    Severity.ERROR,
    "A robot fails a test that the settings require.",
    "The setting `require` names tests of the command `robot`. One that does not apply, such as `floor` for a fixed "
    "base, is only noted.",
    fix="Run `ovstage-physics robot` for the causes, or `ovstage-physics tune` for gains.",
    subject=__doc__,
)
