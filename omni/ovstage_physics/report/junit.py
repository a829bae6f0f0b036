"""Results as JUnit XML, which CI systems show: one test case for each file."""

import os
import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

from ..model.batch_result import FAILURES, Result, failing_findings
from ..model.finding import FindingData
from . import words
from .totals import Totals


def junit(results: Iterable[Result], totals: Totals) -> Iterator[str]:
    counts = (
        f'name="ovstage-physics" tests="{totals.files}" failures="{totals.failing}" '
        f'errors="{totals.unfinished}" time="{totals.seconds:.3f}"'
    )
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {counts}>\n<testsuite {counts} skipped="0">\n'
    for result in results:
        yield tostring(_case(result), encoding="unicode") + "\n"
    yield "</testsuite>\n</testsuites>\n"


def _case(result: Result) -> Element:
    file = _legal(result["file"])
    case = Element("testcase", name=file, classname=os.path.dirname(file) or ".", time=f"{result['seconds']:.3f}")
    errors = failing_findings(result)
    others = [finding for finding in result["findings"] if finding not in errors]
    if result["status"] in FAILURES:
        error = SubElement(case, "error", type=str(result["status"]), message=_legal(result["reason"]))
        error.text = _legal(f"{result['reason']}\n{result['log']}".strip())
    if errors:
        ids = ", ".join(dict.fromkeys(finding["id"] for finding in errors))
        SubElement(case, "failure", type="findings", message=_legal(ids)).text = _described(errors)
    if others:
        SubElement(case, "system-out").text = _described(others)
    return case


def _described(findings: Iterable[FindingData]) -> str:
    return _legal(
        "\n".join("{severity} {prim} [{id}]\n  {message}\n  Fix: {fix}".format(**finding) for finding in findings)
    )


def _legal(text: str) -> str:
    """The text without what XML cannot write: control characters, and two others."""
    return re.sub("[\ufffe\uffff]", "\ufffd", words.printable(text))
