"""The page of one stage: its findings with their next steps, a 3D view, replays and plots."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..drawing.spotlight import Illustration
from ..model.data_sheet import RobotSheet
from ..model.drawing import Layer
from ..model.finding import Finding, Severity
from ..rules import RULES
from ..simulation.pipeline import FRAME
from . import sheet_tables, words
from .headline import Headline
from .html import plot_library, template
from .invocation import Invocation
from .pictures import Pictures
from .short_paths import ShortPaths


def asset_page(
    invocation: Invocation,
    headline: Headline,
    findings: Sequence[Finding],
    illustration: Illustration,
    *,
    next_command: tuple[str, str] | None = None,
    found_by: Mapping[Finding, Invocation] | None = None,
    robots: Sequence[RobotSheet] = (),
    library_at: str | None = None,
    batch_at: str | None = None,
) -> Iterator[str]:
    """The findings are the gravest first.

    next_command: a purpose and a command line, for the page as a whole.
    found_by: the command of each finding that `invocation` does not give.
    library_at: the address of a copy of the plot library, for pages that share one.
    batch_at: the address of the batch's page, to link back to.
    """
    spotlights, paths = illustration.spotlights, ShortPaths(illustration.paths)

    def order(finding: Finding) -> tuple[object, ...]:
        """The page opens on the first, so among equals that is one whose effect can be seen."""
        is_visible = finding in spotlights and spotlights[finding].is_visible
        is_note = finding.severity is Severity.INFO
        return is_note, finding.is_verdict, finding.severity.rank, not finding.confirmed_by, not is_visible

    ordered, pictures = sorted(findings, key=order), Pictures(paths)
    data: dict[str, Any] = {
        "overviews": list(map(pictures.spotlight, illustration.overviews)),
        "spotlights": [
            pictures.spotlight(spotlights[finding]) | {"onset": finding.time} if finding in spotlights else None
            for finding in ordered
        ],
        "steps": [{name: pictures.array(curve) for name, curve in robot.step_curves.items()} for robot in robots],
        "stepSeconds": FRAME,
    }
    data |= pictures.content()
    has_plots = any(replay["times"][1] > 1 for replay in data["replays"]) or any(data["steps"])
    return template("asset.html").generate(
        invocation=invocation,
        found_by=found_by or {},
        headline=headline,
        next_command=next_command,
        findings=ordered,
        titles={finding.id: RULES[finding.id].title for finding in findings},
        changes=illustration.changes,
        problem=illustration.problem,
        has_pictures=bool(illustration.overviews),
        has_ghost=any(replay["ghost"] for replay in data["replays"]),
        paths=paths,
        alternatives=words.alternatives,
        layers=list(Layer),
        robots=robots,
        sheet_tables=sheet_tables,
        data=data,
        library=plot_library() if has_plots and not library_at else None,
        library_at=library_at if has_plots else None,
        batch_at=batch_at,
    )
