"""Writing the repairs as a layer over the input, and checking that they worked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pxr import Sdf, Usd

from ..files.writer import Destination
from ..model.check_result import CheckResult
from ..model.finding import Finding
from ..model.repair import Opinion
from ..usd.fixes import apply_repair
from ..usd.open_stage import open_stage
from ..usd.overlay import layer_kind, layer_over, save_over

FORMAT_VERSION = 1
_MARK = "ovstagePhysicsFix"
FIX_LAYER = layer_kind("fix layer", _MARK)
_MOST_ROUNDS = 4  # a repair can uncover a fault, as when it selects the variant that holds the physics


@dataclass(frozen=True, slots=True)
class FixOutcome:
    layer: Path
    before: CheckResult
    after: CheckResult  # of the layer, as read back from its file
    fixed: list[Finding]


def write_fix_layer(
    stage: Usd.Stage, out: Destination, check: Callable[[Usd.Stage], CheckResult], with_proposals: bool = False
) -> FixOutcome:
    """Writes the repairs that `check` finds as a layer over the stage, which is only read, and checks that layer."""
    before = after = check(stage)
    layer = layer_over(stage, _MARK, FORMAT_VERSION)
    draft = Usd.Stage.Open(layer)
    seen: list[Finding] = []
    written: set[Opinion] = set()
    for _ in range(_MOST_ROUNDS):
        wanted = [finding.repair for finding in after.findings]
        wanted += (finding.proposal for finding in after.findings if with_proposals and finding.has_sound_proposal)
        repair = [opinion for opinions in wanted for opinion in opinions if opinion not in written]
        if seen and not repair:
            break
        seen += after.findings
        written.update(repair)
        apply_repair(draft, repair)
        saved = Sdf.Layer.CreateAnonymous()  # a copy, since the draft could not follow a relative sublayer
        saved.TransferContent(layer)
        save_over(saved, stage, out)
        after = check(open_stage(out.location))
        if not repair:
            break
    return FixOutcome(out.file, before, after, _gone(seen, after.findings))


def write_repair(stage: Usd.Stage, repair: Sequence[Opinion], out: Destination) -> None:
    """Writes a repair that is already proved as a fix layer over the stage."""
    layer = layer_over(stage, _MARK, FORMAT_VERSION)
    apply_repair(Usd.Stage.Open(layer), repair)
    save_over(layer, stage, out)


def _gone(earlier: list[Finding], remaining: list[Finding]) -> list[Finding]:
    counted, gone = {mark for finding in remaining for mark in finding.marks}, []
    for finding in earlier:
        if rest := finding.without(counted):
            counted.update(rest.marks)
            gone.append(rest)
    return gone
