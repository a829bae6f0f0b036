"""The page of one stage: its findings, a 3D view, replays and plots."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..drawing.spotlight import Illustration
from ..model.data_sheet import RobotSheet
from ..model.drawing import Layer
from ..model.finding import Finding, Severity
from ..simulation.pipeline import FRAME
from . import sheet_tables, words
from .html import plot_library, template
from .pictures import Pictures


def asset_page(
    file: str,
    findings: Sequence[Finding],
    illustration: Illustration,
    *,
    robots: Sequence[RobotSheet] = (),
    library_at: str | None = None,
) -> Iterator[str]:
    """The findings are the gravest first. `library_at` names a copy of the plot library, for pages that share one."""
    ordered = sorted(findings, key=lambda finding: (finding.severity is Severity.INFO, finding.is_verdict))
    pictures, lights = Pictures(), illustration.spotlights
    data: dict[str, Any] = {
        "overviews": list(map(pictures.spotlight, illustration.overviews)),
        "spotlights": [pictures.spotlight(lights[finding]) if finding in lights else None for finding in ordered],
        "steps": [{name: pictures.array(curve) for name, curve in robot.step_curves.items()} for robot in robots],
        "stepSeconds": FRAME,
    }
    data |= pictures.content()
    has_plots = any(replay["curves"] for replay in data["replays"]) or any(data["steps"])
    return template("asset.html").generate(
        file=words.printable(file),
        verdict=_verdict(findings),
        findings=ordered,
        problem=illustration.problem,
        has_pictures=bool(illustration.overviews),
        layers=list(Layer),
        robots=robots,
        sheet_tables=sheet_tables,
        data=data,
        library=plot_library() if has_plots and not library_at else None,
        library_at=library_at if has_plots else None,
    )


def _verdict(findings: Sequence[Finding]) -> tuple[str, str]:
    """The gravest severity or "ok", and a headline."""
    counts = Counter(finding.severity for finding in findings)
    faults = [severity for severity in (Severity.ERROR, Severity.WARNING) if counts[severity]]
    if not faults:
        return "ok", "No errors or warnings"
    return faults[0].value, " and ".join(words.count(counts[severity], severity.value) for severity in faults)
