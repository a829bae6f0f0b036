"""What `check` found in its files, as JSON, as SARIF and as a page."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from ..checker.file_checks import FileChecks
from ..model.batch_result import Status, failed, finished
from .headline import check_headline
from .invocation import Invocation, Option
from .sarif import sarif
from .totals import Totals


def check_document(checks: FileChecks) -> dict[str, Any]:
    findings = [finding.to_dict() for _, found in checks.findings_by_file for finding in found]
    content: dict[str, Any] = {"findings": findings, "coverage": _coverage(checks)}
    if checks.errors:
        content["errors"] = list(checks.errors.values())
    for fix in filter(None, (checked.fix for checked in checks.checked)):
        content["fix"] = {
            "layer": str(fix.layer),
            "mended": [finding.to_dict() for finding in fix.fixed],
            "built_before": asdict(fix.before.built),
            "built_after": asdict(fix.after.built),
        }
    return content


def _coverage(checks: FileChecks) -> dict[str, Any]:
    """That of all the files together."""
    by_file = [(str(checked.file), checked.result.coverage.to_dict()) for checked in checks.checked]
    return {
        "watched": sum(coverage["watched"] for _, coverage in by_file),
        "of": sum(coverage["of"] for _, coverage in by_file),
        "under": "; ".join(dict.fromkeys(coverage["under"] for _, coverage in by_file if coverage["under"])),
        "skipped": [skipped | {"file": file} for file, coverage in by_file for skipped in coverage["skipped"]],
    }


def check_sarif(checks: FileChecks) -> dict[str, Any]:
    located = (
        (checked.file, finding, place)
        for checked in checks.checked
        for finding, place in zip(checked.result.findings, checked.places, strict=True)
    )
    return sarif(located, checks.errors)


def check_page(checks: FileChecks, controller_options: Mapping[str, Option]) -> Iterator[str]:
    """The page of one stage, or for several that of a batch. The options are those that no CheckConfig holds."""
    from .asset_page import asset_page  # only now: few checks draw, and all would wait for the templates' library
    from .html import page

    if checks.with_pictures:
        (only,) = checks.checked
        assert only.illustration
        findings, invocation = only.result.findings, Invocation.of_check(only.file, only.config, controller_options)
        return asset_page(invocation, check_headline(findings, only.result.coverage), findings, only.illustration)
    results = []
    for checked in checks.checked:
        results.append(finished(str(checked.file), checked.result))
        results[-1]["seconds"] = checked.seconds
    results += (failed(str(file), Status.ERROR, reason) for file, reason in checks.errors.items())
    return page(results, Totals(results))
