"""What "Why?" and "Compare" are given, and what they give back."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from pxr import Sdf, Usd

from ..checker.configs import config_at
from ..lint.wording import described, listed
from ..model.check_config import CheckConfig
from ..model.finding import INCOMPLETE, Finding
from ..model.paths import name_of
from ..model.scenario import Change
from ..report import words
from ..report.short_paths import ShortPaths
from ..rules import RULES
from ..usd.open_stage import usd_diagnostics


class StageCopy(NamedTuple):
    """A stage at one moment. It shares no layer with the host, whose user may edit at any time."""

    layer: Sdf.Layer
    file: str  # of the root layer, or empty
    interpolation: Usd.InterpolationType

    @classmethod
    def of(cls, stage: Usd.Stage) -> "StageCopy":
        """Call it on the host's thread."""
        with usd_diagnostics():  # it warns of each metadatum that it does not know
            flat = stage.Flatten(addSourceFileComment=False)
        return cls(flat, stage.GetRootLayer().realPath, stage.GetInterpolationType())

    def open(self) -> Usd.Stage:
        stage = Usd.Stage.Open(self.layer)
        stage.SetInterpolationType(self.interpolation)
        return stage

    def settings(self) -> CheckConfig:
        return config_at(self.file)


class Answer(NamedTuple):
    headline: str
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()  # on what was judged, and what was not


def filtered(settings: CheckConfig, findings: Iterable[Finding]) -> tuple[list[Finding], str]:
    """The findings that the project's settings and baseline keep, and a sentence on the others, if there are any."""
    found, selected = list(findings), RULES.selection(settings.select, settings.ignore)
    kept = settings.standing(finding for finding in found if finding.id in selected or finding.id == INCOMPLETE)
    left_out = len(found) - len(kept)
    return kept, f"The project's settings leave out {words.count(left_out, 'finding')}." if left_out else ""


def shortened(findings: Iterable[Finding], paths: ShortPaths) -> tuple[Finding, ...]:
    """With the prim paths in their texts cut to what is unique."""
    return tuple(
        replace(
            finding,
            message=paths.in_text(finding.message),
            fix=paths.in_text(finding.fix),
            confirmed_by=finding.confirmed_by and paths.in_text(finding.confirmed_by),
        )
        for finding in findings
    )


def fix_of(finding: Finding) -> Change | None:
    """What Try and Apply write: a repair that is safe, or the change that an experiment confirmed."""
    repair, log = finding.repair, None
    if finding.confirmed_by:
        change = finding.experiment.change if finding.experiment else None
        repair, log = repair or finding.proposal, change.log if change else None
        # A gain that was edited during Play is a command in the replay, so its finding has no proposal.
        # A finding with a line has none because a configuration would override it.
        if change and not repair and not finding.line:
            repair = change.repair
        if change and log:
            return Change(f"{finding.id}: {change.text}", repair, log)
    if not repair:
        return None
    prims = listed(dict.fromkeys(name_of(opinion.prim) for opinion in repair))
    return Change(f"{finding.id}: {described(repair)} on {prims}", repair)
