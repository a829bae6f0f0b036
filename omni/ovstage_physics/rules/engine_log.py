"""The engine's log."""

from ..diagnose.rule import Rule
from ..model.finding import Severity

engine_log = Rule(
    "engine-log",
    Severity.WARNING,
    "ovphysx logged something that no other finding accounts for.",
    "The line is shown at the first prim that it names, or else at /. Notices that change nothing are only noted.",
    "Follow the engine's message. `ovstage-physics inspect` shows what it made of the prim.",
    raised_elsewhere=True,
)
