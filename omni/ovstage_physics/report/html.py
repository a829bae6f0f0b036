"""Results as one page that needs no other file and no network."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..model.batch_result import Result
from . import words
from .totals import CHANGES, VERDICTS, Change, Totals, count_changes, verdict

_CHARTED_FINDINGS = 12


def page(results: Iterable[Result], totals: Totals, changes: Mapping[str, Change] | None = None) -> Iterator[str]:
    """In pieces, so that the results need not all be in memory. The table is drawn from data, a part at a time."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    texts: dict[str, int] = {}  # filled as the assets are written, and written after them
    return environment.get_template("page.html").generate(
        totals=totals,
        chart=totals.commonest(_CHARTED_FINDINGS),
        assets=(_asset(result, (changes or {}).get(result["file"]), texts) for result in results),
        texts=texts,
        changes=None if changes is None else count_changes(changes.values()),
        removed=[words.printable(file) for file, change in (changes or {}).items() if change.get("removed")],
        verdict_words=VERDICTS,
        change_words=CHANGES,
        count=words.count,
    )


def _asset(result: Result, change: Change | None, texts: dict[str, int]) -> dict[str, Any]:
    def packed(findings: Iterable[dict[str, Any]]) -> list[list[Any]]:
        """Most of a library's findings repeat, so each text is stored once."""
        fields = ("id", "severity", "column", "message", "fix")
        return [
            [
                texts.setdefault(words.printable(text or ""), len(texts))
                for text in (*map(each.get, fields), *each["prims"])
            ]
            for each in findings
        ]

    return {
        "file": words.printable(result["file"]),
        "verdict": verdict(result),
        "findings": packed(result["findings"]),
        **{key: words.printable(result[key]) for key in ("reason", "log") if result.get(key)},
        **{key: result[key] for key in ("seconds", "built") if key in result},
        "change": {
            kind: packed(change[kind]) if kind in ("new", "mended") else change[kind]
            for kind in CHANGES
            if change and change.get(kind)
        },
    }
