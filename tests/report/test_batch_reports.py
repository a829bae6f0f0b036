"""The page in a real browser, the JUnit file, and comparing two batches."""

import io
import json
import re
from xml.etree import ElementTree

import pytest
from batches import ball, run, summary
from page_driver import assert_nothing_is_cut_or_out_of_reach, narrow
from rich.console import Console

from omni.ovstage_physics import Built, CheckResult, Finding
from omni.ovstage_physics.model.batch_result import finished
from omni.ovstage_physics.model.coverage import Coverage, Skipped
from omni.ovstage_physics.model.finding import Severity
from omni.ovstage_physics.report.html import page
from omni.ovstage_physics.report.terminal.batch import tracked
from omni.ovstage_physics.report.totals import Totals

pytestmark = [pytest.mark.engine, pytest.mark.slow]

HOSTILE = "<img src=x onerror=\"document.title='run'\"> & 'é' <!--"
MISSING = 'def "part" (references = @./gone.usda@) {}'


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """A library that was run into `old`, edited and moved, and run into `new`."""
    folder = tmp_path_factory.mktemp("compared")
    for name in ("same", "breaks", "removed", "rots"):
        ball(folder / f"v1/{name}.usda")
    ball(folder / "v1/mends.usda", prims=MISSING), ball(folder / "v1/moves.usda", height=20)
    summary(folder, "batch", "v1", "--out", "old", "--jobs", 1)
    library = (folder / "v1").rename(folder / "v2")
    ball(library / "breaks.usda", prims=MISSING), ball(library / "mends.usda"), ball(library / "moves.usda", height=22)
    (library / "removed.usda").unlink()
    (library / "rots.usda").write_text("")
    (library / f"{HOSTILE}\x1b.usda").write_text("")
    done = run(folder, "batch", "v2", "--out", "new", "--compare", "old", "--jobs", 1)
    assert "Since the earlier run" in done.stdout and "\x1b" not in done.stdout
    return folder / "new"


def find(browser, selector):
    return browser.find_element("css selector", selector)


def listed(browser):
    return browser.execute_script("return [...document.querySelectorAll('.asset button')].map(b => b.textContent)")


def test_comparing_shows_what_changed(compared):
    changes = json.loads((compared / "changes.json").read_text())["files"]
    assert "layer-missing" in [each["id"] for each in changes.pop("v2/breaks.usda")["new"]]
    assert "layer-missing" in [each["id"] for each in changes.pop("v2/mends.usda")["mended"]]
    assert changes.pop("v2/moves.usda")["motion"]["distance"] == pytest.approx(2, abs=0.01)
    assert changes.pop("v2/rots.usda")["status"]["new"] == "error"
    assert changes == {"v1/removed.usda": {"removed": True}, f"v2/{HOSTILE}\x1b.usda": {"added": True}}


def test_names_stay_text_in_junit(compared):
    suite = ElementTree.parse(compared / "junit.xml").find("testsuite")
    cases = {case.get("name"): case for case in suite}
    assert (suite.get("tests"), suite.get("errors"), len(cases)) == ("6", "2", 6)
    assert f"{HOSTILE}\\x1b.usda is empty" in cases[f"v2/{HOSTILE}\\x1b.usda"].find("error").get("message")
    assert "[layer-missing]" in "".join(cases["v2/breaks.usda"].itertext())


def test_the_page_of_a_batch_filters_by_change_and_by_status(browser, compared):
    browser.get((compared / "report.html").as_uri())
    find(browser, ".card.motion").click()
    assert listed(browser) == ["v2/moves.usda"]
    find(browser, ".asset").click()
    assert "/ball ends 2 stage units from where it did." in find(browser, ".opened").text
    find(browser, "#clear").click()
    find(browser, ".card.error").click()
    assert listed(browser) == [f"v2/{HOSTILE}\\x1b.usda", "v2/rots.usda"]


def test_a_large_page_filters_sorts_and_opens_a_prim(browser, tmp_path):
    words = f"</script>{HOSTILE}"
    fault = Finding("too-heavy", Severity.ERROR, ("/World/é", "/World/b"), f"Says {words}", words, "physics:mass")
    doubt = Finding("too-light", Severity.WARNING, ("/World/c",), "Light.", "Add mass.")
    checked = [(f"lib/{index:04}.usda", [doubt] * (index % 1000 == 7) * (1 + index // 1000)) for index in range(5000)]
    checked.append((f"{HOSTILE}.usda", [doubt, fault]))
    results = [finished(file, CheckResult(found, Built(0, 0, 0, 0), "cpu", None)) for file, found in checked]
    (tmp_path / "page.html").write_text("".join(page(results, Totals(results))), encoding="utf-8")
    browser.get((tmp_path / "page.html").as_uri())
    assert find(browser, "#matches").text == "5,001 of 5,001"
    assert len(listed(browser)) == 100 and listed(browser)[0] == f"{HOSTILE}.usda"
    find(browser, "#more").click()
    assert len(set(listed(browser))) == 200

    find(browser, ".bars .warning").click()
    find(browser, "[data-sort=warnings]").click()
    assert len(listed(browser)) == 6 and listed(browser)[:2] == ["lib/4007.usda", "lib/3007.usda"]
    find(browser, "#search").send_keys("PHYSICS:mass")
    assert listed(browser) == [f"{HOSTILE}.usda"]
    find(browser, ".asset").click()
    assert find(browser, ".prim code").text == "/World/é"
    find(browser, ".prim summary").click()
    assert find(browser, ".column code").text == "physics:mass"
    assert f"Says {words}\nFix: {words}" in find(browser, ".column .finding").text
    assert browser.execute_script("return document.images.length") == 0 and browser.title != "run"


def test_a_page_has_every_kind_of_finding_the_worst_asset_first_and_what_was_not_judged(browser, tmp_path):
    kinds = [Finding(f"kind-{n:02}", Severity.WARNING, ("/a",), "Bad.", "Run `tune` on it.") for n in range(32)]
    unwatched = Coverage(0, 3, (Skipped(("/a",), "No run was asked for."),))
    checked = {"a.usda": (kinds[:1], Coverage(1, 1)), "b.usda": (kinds, Coverage(1, 1)), "c.usda": ([], unwatched)}
    results = [
        finished(file, CheckResult(found, Built(0, 0, 0, 0), "cpu", None, coverage))
        for file, (found, coverage) in checked.items()
    ]
    (tmp_path / "page.html").write_text("".join(page(results, Totals(results))), encoding="utf-8")
    browser.get((tmp_path / "page.html").as_uri())

    assert find(browser, "h1").text == "Faults in 2 of 3 assets. Not all motion was judged in 1"
    assert listed(browser) == ["b.usda", "a.usda", "c.usda"]
    assert find(browser, ".faults").text == "kind-00, kind-01, kind-02 and 29 more"
    assert find(browser, ".bars summary").text == "20 more"
    find(browser, ".bars summary").click()
    find(browser, "[data-value='warning kind-31']").click()
    find(browser, ".asset").click()
    find(browser, ".prim summary").click()
    assert listed(browser) == ["b.usda"] and find(browser, ".finding code").text == "tune"
    assert "ovstage-physics check b.usda --html b.html" in find(browser, ".opened").text
    with narrow(browser):
        assert_nothing_is_cut_or_out_of_reach(browser)
    find(browser, "#clear").click()
    find(browser, ".card.unjudged").click()
    find(browser, ".asset").click()
    assert "Watched 0 of 3 bodies. No run was asked for." in find(browser, ".opened").text


def test_among_findings_that_are_equally_common_errors_come_first():
    findings = [{"id": "a", "severity": "warning"}, {"id": "z", "severity": "error"}]
    assert Totals([{"status": "findings", "findings": findings}]).commonest() == [
        ("z", "error", 1),
        ("a", "warning", 1),
    ]


def test_a_terminal_gets_a_progress_bar_and_its_cursor_back():
    console = Console(
        file=io.StringIO(), force_terminal=True, force_interactive=True, width=80, color_system=None, _environ={}
    )
    assert list(tracked("abc", 3, "Checking", console)) == ["a", "b", "c"]
    assert re.search(r"Checking ━+ 3/3 .* left.*\x1b\[\?25h", console.file.getvalue(), re.DOTALL)
