"""The engine's log."""

from collections.abc import Iterator

from ..lint.log_causes import EngineLine
from ..lint.rule import Hit, Reads, rule
from ..model.finding import Severity


@rule(
    "engine-log",
    Severity.WARNING,
    reads=Reads.LOG,
    fix="Follow the engine's message. `ovstage-physics inspect` shows what it made of the prim.",
)
def engine_log(line: EngineLine) -> Iterator[Hit]:
    """ovphysx logged something that no other finding accounts for.

    The line is shown at the first prim that it names, or else at /. Notices that change nothing are only noted.
    """
    severity = Severity.INFO if line.is_harmless else None
    yield Hit(f"ovphysx says: {line.shortened}", severity=severity, prims=line.prims[:1])
