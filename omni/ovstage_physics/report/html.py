"""Results as one page that needs no other file and no network."""

import re
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from ..model.batch_result import FileChange, Result, Status
from ..model.finding import FindingData
from . import words
from .invocation import Invocation
from .totals import CHANGES, VERDICTS, Totals, count_changes, unjudged, verdict

_CHARTED_FINDINGS = 12


def template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["printable"] = words.printable
    environment.filters["breakable"] = _breakable
    environment.globals["count"] = words.count
    return environment.get_template(name)


def _breakable(name: str) -> Markup:
    """A path or an attribute's name, which a narrow page may wrap after any separator."""
    return Markup("<wbr>").join(map(escape, re.split(r"(?<=[/:_])(?=\w)", words.printable(name))))


def plot_library() -> str:
    return files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")


def page(results: Iterable[Result], totals: Totals, changes: Mapping[str, FileChange] | None = None) -> Iterator[str]:
    """The page, in pieces, so that the results need not all be in memory.

    The table is drawn from data, a part at a time.
    """
    texts: dict[str, int] = {}  # filled as the assets are written, and written after them
    return template("page.html").generate(
        totals=totals,
        chart=totals.commonest(),
        charted=_CHARTED_FINDINGS,
        assets=(_asset(result, (changes or {}).get(result["file"], {}), texts) for result in results),
        texts=texts,
        changes=None if changes is None else count_changes(changes.values()),
        removed=[words.printable(file) for file, change in (changes or {}).items() if change.get("removed")],
        verdict_words=VERDICTS,
        change_words=CHANGES,
    )


def _asset(result: Result, change: FileChange, texts: dict[str, int]) -> dict[str, Any]:
    shown_change: dict[str, object] = {kind: change.get(kind) for kind in CHANGES if change.get(kind)}
    if "new" in shown_change:
        shown_change["new"] = _packed(change["new"], texts)
    if "mended" in shown_change:
        shown_change["mended"] = _packed(change["mended"], texts)
    return {
        "file": words.printable(result["file"]),
        "verdict": verdict(result),
        "findings": _packed(result["findings"], texts),
        **{key: words.printable(result.get(key)) for key in ("reason", "log", "page") if result.get(key)},
        **{key: result.get(key) for key in ("seconds", "built") if key in result},
        "change": shown_change,
        "unjudged": words.printable(unjudged(result)),
        "command": words.printable(_next_command(result)),
    }


def _next_command(result: Result) -> str:
    """For a faulty asset with no page of its own, the command that makes one."""
    if result["status"] != Status.FINDINGS or result.get("page"):
        return ""
    invocation = Invocation("check", result["file"])
    return invocation.line("--html", invocation.output(".html"))


def _packed(findings: Iterable[FindingData], texts: dict[str, int]) -> list[list[int]]:
    """Findings as places in `texts`. Most of a library's findings repeat, so each text is stored once."""
    packed = []
    for finding in findings:
        message = words.account(finding["message"], finding.get("confirmed_by"))  # an older result has no such key
        fields = (finding["id"], finding["severity"], finding["column"] or "", message, finding["fix"])
        packed.append([texts.setdefault(words.printable(text), len(texts)) for text in (*fields, *finding["prims"])])
    return packed
