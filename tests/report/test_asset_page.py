"""The pages of `check`, `robot`, `run` and `compare`, in a real browser."""

import json
import re
import shlex
import shutil
import time
from itertools import combinations

import numpy as np
import pytest
import stages
from batches import results, summary
from commands import command
from page_driver import Page, assert_nothing_is_cut_or_out_of_reach, narrow, numbers_in

from omni.ovstage_physics import Simulation

pytestmark = [pytest.mark.engine, pytest.mark.slow]

ARM = stages.EXAMPLE.with_name("sagging_arm.usda")
HOSTILE = "<img src=x onerror=\"document.title='run'\"> & 'é' <!--<script>"
SHOULDER, FORE = "/World/arm/shoulder", "/World/arm/fore"
IDLE_SECONDS = 10


def written(folder, *arguments):
    done = command(*arguments, "--html", folder / "page.html")
    assert done.returncode < 2, done.stderr
    return folder / "page.html"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """That of the sagging arm, with a hostile name, and a second fault whose message has hostile words."""
    file = tmp_path_factory.mktemp("page") / f"{HOSTILE}.usda"
    token = json.dumps(f"</script>{HOSTILE}", ensure_ascii=False)
    file.write_text(
        ARM.read_text()
        + f'def Capsule "zé" (apiSchemas = ["PhysicsCollisionAPI"]) {{\nuniform token axis = {token}\n'
        + f"{stages.placed((0, 9, 9))}}}",
        encoding="utf-8",
    )
    return written(file.parent, "check", file, "--ignore", "RB")


@pytest.fixture
def weak_drive(browser, page):
    shown = Page(browser, page)
    shown.open("drive-too-weak")
    return shown


def assert_card_agrees_with_its_plots(shown, *, not_plotted=()):
    """Each number on the open card is worked out again from the lines that are drawn. None may be left over."""
    charts = {title.removesuffix(" in the negative direction"): chart for title, chart in shown.charts().items()}
    text = " ".join(each.text for each in shown.card.find_elements("css selector", ".message, .confirmed"))
    first, budget, grip = next(iter(charts.values())), charts.get("Effort budget"), charts.get("Grip")

    def errors(suffix=""):
        chart = charts["Position"]
        target = next(
            name
            for name in (f"target {suffix}", f"mimic target {suffix}", "target", "mimic target")
            if name in chart.lines
        )
        times = chart.times(suffix or "position")
        return np.abs(np.interp(times, chart.times(target), chart[target]) - chart[suffix or "position"]), times

    def largest_error():
        values, times = errors()
        return values[times >= first.onset - 1e-3].max()

    def term(name):
        return pytest.approx(budget.shaded_mean(name), abs=0.03 * np.nanmax(np.abs(budget["actuator"])), rel=0.05)

    def close(value):
        return pytest.approx(value, rel=0.01, abs=0.006)

    expected = {
        r"From (#) s": lambda: close(first.onset),
        r"ends (#) \w+ from": lambda: close(errors()[0][-1]),
        r"by up to (#)": lambda: close(largest_error()),
        r"(?:tracks|follows) within (#)": lambda: close(errors("with the change")[0].max()),
        r"(?:effort limit of|Its maxForce is) (#)": lambda: close(budget["effort limit"][-1]),
        r"actuator gives (#)": lambda: term("actuator"),
        r"moves at (#)": lambda: close(charts["Velocity"].shaded_mean("velocity")),
        r"target velocity is (#)": lambda: close(charts["Velocity"].shaded_mean("target velocity")),
        r"friction can bear (#)": lambda: pytest.approx(grip.shaded_mean("friction available"), rel=0.03),
        r"it weighs (#)": lambda: close(grip["weight"][-1]),
    }
    expected |= {
        rf"(?:against|and|,) {name} (#)": lambda name=name: term(name) for name in (budget.lines if budget else ())
    }
    for pattern, value in expected.items():
        pattern = pattern.replace("#", r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")
        for number in re.findall(pattern, text):
            assert float(number) == value(), (pattern, text)
        text = re.sub(pattern, "", text)
    values = numbers_in(shown.card.find_element("css selector", ".changes").text)  # the attribute, now and confirmed
    left = [number for number in numbers_in(text) if not any(number == close(value) for value in values)]
    assert left == list(not_plotted), text


def assert_labels_are_apart(shown):
    boxes = [each.rect for each in shown.all(".labels span")]
    for a, b in combinations(boxes, 2):
        assert any(
            a[at] + a[side] <= b[at] or b[at] + b[side] <= a[at] for at, side in (("x", "width"), ("y", "height"))
        )


def test_a_finding_is_highlighted_beside_the_run_with_the_change_and_agrees_with_its_plots(weak_drive):
    shown = weak_drive
    assert shown["#parts"].get_property("value") == SHOULDER and shown[".labels"].text == "shoulder"
    assert float(shown.value("position now").split()[0]) > 45 and shown["#clock"].text != "0.00 s"
    assert shown.texts("#views figcaption") == ["As authored.", "With maxForce at 12.9 N m."]
    assert shown.pixels("red") > 300 and shown.pixels("red", side=1) == 0
    assert_card_agrees_with_its_plots(shown)
    budget = shown.charts()["Effort budget in the negative direction"]
    loads = sum(budget[name] for name in budget.lines if name not in ("actuator", "effort limit"))
    assert loads[1:] == pytest.approx(budget["actuator"][1:], abs=0.2)

    assert shown.value("stiffness") == "40 N m/deg (2290/rad)"
    shown.choose("/World/arm/anchor")
    assert shown.value("type") == "PhysicsFixedJoint, which fixes the base"
    shown["[name=joints]"].click()
    assert shown.pixels("red") == 0


def test_the_command_on_a_card_writes_the_value_on_it(weak_drive, tmp_path):
    card = weak_drive.card
    assert card.find_element("css selector", ".changes").text.splitlines() == [
        "drive:angular:physics:maxForce",
        "now 6 N m → confirmed 12.9 N m",
    ]
    _, *arguments = shlex.split(card.find_element("css selector", ".command code").get_property("textContent"))
    assert command(*arguments, cwd=tmp_path).returncode < 2
    assert "maxForce = 12.9" in (tmp_path / f"{HOSTILE}_fixed.usda").read_text()


def test_scrubbing_shows_the_engine_s_pose_and_a_click_finds_the_part_in_that_run(weak_drive):
    shown = weak_drive
    shown.choose(FORE)
    shown.scrub(20)
    with Simulation(ARM, "cpu") as simulation:
        start = simulation.bodies()[FORE]["position"]
        simulation.step(20)
        sagged = simulation.bodies()[FORE]["position"]
    assert shown.position() == pytest.approx(sagged, abs=1e-3)
    assert shown.charts()["Height"]["height"][20] == pytest.approx(sagged[2], abs=1e-3)
    assert shown.value("mass") == "1 kg" and "drive-too-weak" in shown["#own-findings"].text

    shown["[name=joints]"].click()
    authored, changed = shown.all("canvas")
    shown.click_at(authored, 5, authored.size["height"] - 40)
    assert shown["#parts"].get_property("value") == ""
    for canvas, position in ((authored, sagged), (changed, start)):
        shown.click_rightmost_link(canvas)
        assert shown["#parts"].get_property("value") == FORE and shown.position() == pytest.approx(position, abs=0.01)
    shown.choose(SHOULDER)
    assert shown.value("maxForce") == "12.9 N m"


def test_a_click_on_a_plot_seeks_the_tooltip_s_sample_and_its_legend_does_not(weak_drive):
    from selenium.webdriver import Keys

    shown = weak_drive
    for x in (150, 203, 257):
        shown.click_at(shown["#charts .graph"], x, 80)
        assert shown["#clock"].text == shown[".axistext"].text
    clock = shown["#clock"].text
    shown.all(".key button")[1].click()
    shown[".key button"].send_keys(Keys.ENTER)
    assert shown["#clock"].text == clock and not {"position", "target"} & shown.charts()["Position"].lines.keys()


def test_it_plays_and_orbits_by_keyboard(browser, weak_drive):
    from selenium.webdriver import Keys
    from selenium.webdriver.support.wait import WebDriverWait

    shown = weak_drive
    at_first, ruler = shown.pixels("red"), shown[".ruler"].size
    shown["canvas"].send_keys(Keys.ARROW_LEFT * 4)
    assert abs(shown.pixels("red") - at_first) > 0.1 * at_first
    shown["canvas"].send_keys("+")
    assert shown[".ruler"].size != ruler
    shown["#frame"].send_keys(Keys.ENTER)
    assert shown.pixels("red") == pytest.approx(at_first, rel=0.02)
    shown.scrub(None)
    shown["#time"].send_keys(Keys.ARROW_LEFT * 20)
    shown["#play"].send_keys(Keys.SPACE)
    WebDriverWait(browser, 30, 0.1).until(lambda _: shown["#clock"].text == "3.00 s" and shown["#play"].text == "Play")


def test_it_opens_on_the_worst_finding_names_stay_text_and_a_selection_blocks_no_card(browser, page):
    shown = Page(browser, page)
    assert shown[".finding button"].get_attribute("aria-pressed") == "true" and "warning" in shown["h1"].text
    assert HOSTILE in shown["header code"].text and f"</script>{HOSTILE}" in shown["#findings"].text
    assert browser.execute_script("return document.images.length") == 0 and browser.title != "run"
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    for card in shown.all(".finding")[::-1]:
        browser.execute_script("getSelection().selectAllChildren(document.querySelector('h1'))")
        card.find_element("css selector", "button").click()
        assert shown.card == card


def test_without_webgl_the_text_and_the_plots_are_all_there(start_browser, page):
    with start_browser("disable-3d-apis") as browser:
        shown = Page(browser, page)
        shown.open("drive-too-weak")
        assert shown["#no-webgl"].is_displayed() and "effort limit of 6 N m" in shown["#findings"].text
        assert shown.value("maxForce") == "6 N m" and "Position" in shown.charts() and browser.get_log("browser") == []


def test_a_commanded_run_opens_at_the_onset_and_plots_the_part_that_slips(browser, tmp_path):
    stage, log = ARM.with_name("pick.usda"), ARM.with_name("pick.csv")
    shown = Page(browser, written(tmp_path, "check", stage, "--commands", log))
    onset = re.search(r"From (\S+ s)", shown.card.text)[1]
    assert shown["#clock"].text == onset and "under pick.csv" in shown["#scope"].text
    assert list(shown.charts()) == ["Slip in the grip", "Grip", "Height", "Speed"]
    assert all(map(shown.is_on_the_first_screen, (shown[".message"], shown["canvas"], shown["#charts figure"])))
    assert_card_agrees_with_its_plots(shown, not_plotted=[1])  # "and likewise on 1 more"
    assert sorted(shown.texts(".labels span")) == ["left_finger", "right_finger"]
    assert_labels_are_apart(shown)
    assert "/World/" not in shown[".message"].text and shown[".message code"].get_attribute("title") == "/World/block"

    shown.scrub(0)
    shown["#marks button"].click()
    assert shown["#clock"].text == onset
    shown[".others summary"].click()
    shown[".others button"].click()
    assert shown["#parts"].get_property("value") == "/World/gripper/right_finger" and "Position" in shown.charts()
    with narrow(browser):
        assert_labels_are_apart(shown)
        assert_nothing_is_cut_or_out_of_reach(browser)


def test_a_contact_in_empty_space_shows_the_collider_over_its_mesh(browser, tmp_path):
    stage = stages.shared("driven/peg_stops_at_the_mouth.usda")
    shown = Page(browser, written(tmp_path, "check", stage, "--commands", stage.with_suffix(".csv")))
    assert shown.texts(".labels span") == ["Socket/collision"] and "shoulder_lift" in shown["#subject :checked"].text
    assert_card_agrees_with_its_plots(shown, not_plotted=[0.0051])  # from the contact to the mesh
    with_its_mesh = shown["canvas"].screenshot_as_png
    shown["[name=visuals]"].click()
    assert shown["canvas"].screenshot_as_png != with_its_mesh and shown.pixels("red") > 1000


def test_a_drive_of_the_wrong_type_gets_the_right_value_and_its_own_joint_s_plot(browser, tmp_path):
    strong = ARM.read_text().replace("maxForce = 6", "maxForce = 60")
    typed = 'stiffness = 3\nuniform token drive:angular:physics:type = "acceleration"'
    (file := tmp_path / "typed.usda").write_text(strong.replace("stiffness = 10", typed))
    shown = Page(browser, written(tmp_path, "check", file, "--ignore", "RB"))
    assert "now acceleration → confirmed force" in shown.card.text and "at its default of force" in shown.card.text
    assert shown["#subject :checked"].text.startswith("elbow")


def test_robot_counts_failed_tests_marks_the_weakest_joint_and_its_plots_keep_their_size(browser, tmp_path):
    shown = Page(browser, written(tmp_path, "robot", ARM))
    sizes, opened = [each.size for each in shown.all(".chart, .main-svg")], time.monotonic()
    assert shown["h1"].text.startswith("3 of 3 tests failed") and "Not tested: floor" in shown["#scope"].text
    assert "Hold fail" in shown[".tests"].text and "ovstage-physics tune" in shown["header .command"].text
    assert re.match(r"shoulder weakest .* 164% 0.18 2\d\d% -120..120 40 ", " ".join(shown[".weakest"].text.split()))
    assert shown.texts(".steps .key span") == ["shoulder", "other joints", "target"]

    without_a_robot = tmp_path / "ball"
    without_a_robot.mkdir()
    (file := without_a_robot / "ball.usda").write_text(
        f'#usda 1.0\n{stages.FLOOR}def Sphere "b" ({stages.SOLID}) {{{stages.placed((0, 0, 1))}}}'
    )
    other = written(without_a_robot, "robot", file)
    time.sleep(max(0, opened + IDLE_SECONDS - time.monotonic()))
    assert len(shown.all(".chart")) == 3 and [each.size for each in shown.all(".chart, .main-svg")] == sizes

    with narrow(browser):
        shown.select(".robot select", "elbow")
        assert_nothing_is_cut_or_out_of_reach(browser)
        browser.execute_script("arguments[0].scrollLeft = 1000", shown["[role=region]"])
        assert 0 <= shown[".weakest th"].rect["x"] < 20 and "elbow" in shown.texts(".steps .key span")
    shown = Page(browser, other)
    assert shown["h1"].text.startswith("No robot to test") and shown["header"].get_attribute("class") != "ok"


def test_every_part_of_a_real_robot_can_be_clicked_with_the_notes_closed(browser, tmp_path):
    shown = Page(browser, written(tmp_path, "check", stages.shared("robots/open_manipulator/open_manipulator_x.usda")))
    assert len(shown.texts(".labels span")) == 5 and "--fix" in shown.card.text and shown["#clock"].text != "0.00 s"
    assert np.ptp(shown.charts()["Position"]["position"]) > 30  # it collapses
    assert_labels_are_apart(shown)
    assert "`" not in shown["#findings"].get_property("textContent") and not shown["#notes"].get_property("open")

    listed = browser.execute_script("""
        const parts = document.getElementById("parts");
        return [...parts.options].slice(1).map((option) => {
            option.selected = true;
            parts.dispatchEvent(new Event("change"));
            const spans = [...document.querySelectorAll("#charts .graph")].map(({ layout }) => layout.yaxis.range);
            return [[...document.querySelectorAll("#own-findings button")].map((link) => link.innerText), spans];
        });""")
    headings = {heading for own, _ in listed for heading in own}
    assert len(listed) > 20 and all(headings) and any("Note" in heading for heading in headings)
    assert min(high - low for _, spans in listed for low, high in spans) > 0.001  # no noise is magnified
    shown.click_rightmost_link(shown["canvas"])
    note = next(link for link in shown.all("#own-findings button") if "Note" in link.text)
    note.click()
    assert shown["#notes"].get_property("open") and "Note" in shown.card.text
    with narrow(browser):
        Page(browser)
        assert_nothing_is_cut_or_out_of_reach(browser)


def test_run_says_that_motion_was_not_judged_and_keeps_a_falling_part_in_view(browser, tmp_path):
    file = tmp_path / "falling.usda"
    file.write_text(
        ARM.read_text() + f'def Sphere "ball" ({stages.SOLID}) {{\ndouble radius = 0.2\n{stages.placed((0, 1, -1))}}}'
    )
    options = ("run", file, "--steps", 120, "--json", "--device", "cpu")
    bodies = json.loads(command(*options, "--html", tmp_path / "run.html").stdout)["bodies"]
    assert bodies == json.loads(command(*options).stdout)["bodies"]
    shown = Page(browser, tmp_path / "run.html")
    assert shown["h1"].text.startswith("Motion was not judged") and shown["header"].get_attribute("class") != "ok"
    assert shown["header .command code"].text.startswith("ovstage-physics check")
    assert any(title.startswith("Effort budget") for title in shown.charts())
    shown.choose("/ball")
    shown.scrub(None)
    assert shown.position() == pytest.approx(bodies["/ball"]["position"], abs=1e-3) and shown.position()[2] < -15
    assert shown.pixels("blue") > 100
    height, speed = shown.charts()["Height"]["height"], shown.charts()["Speed"]["speed"]
    assert height[-1] == pytest.approx(shown.position()[2], abs=1e-3) and speed[-1] == pytest.approx(19.6, rel=0.02)


def test_a_comparison_with_a_log_plays_the_logged_pose_as_a_ghost(browser, tmp_path):
    (real := tmp_path / "real.usda").write_text(ARM.read_text().replace("maxForce = 6", "maxForce = 9"))
    logged = command("run", real, "--steps", 60, "--trace", tmp_path / "log.csv", "--json", "--device", "cpu")
    shown = Page(browser, written(tmp_path, "compare", ARM, "--with", tmp_path / "log.csv", "--budget", 0))
    assert shown["h1"].text == "Differs from the log log.csv: no confirmed cause"
    assert "log" in shown.charts()["Position"].lines and shown.pixels("violet") > 1000
    shown.choose(FORE)
    height = shown.charts()["Height"]
    assert height["reference"][60] == pytest.approx(json.loads(logged.stdout)["bodies"][FORE]["position"][2], abs=2e-3)
    assert abs(height["reference"][60] - height["height"][60]) > 0.05
    shown["[name=reference]"].click()
    assert shown.pixels("violet") < 200


def test_a_comparison_plots_the_gap_before_and_after_its_cause_is_removed(browser, tmp_path):
    stage = stages.shared("mjcf/unlimited_servo_falls.usda")
    shown = Page(browser, written(tmp_path, "compare", stage, "--with", stage.with_suffix(".xml")))
    before, after = re.search(r"falls from (\S+) m to (\S+) mm", shown.card.text).groups()
    gap = shown.charts()["Gap in position"]
    assert (gap["before"].max(), 1000 * gap["with the fix"].max()) == pytest.approx(
        (float(before), float(after)), rel=0.01
    )
    assert shown.texts(".labels span") == ["hinge"] and shown.pixels("violet") > 1000
    assert re.search(r"ovstage-physics compare .* --with .* --fix", shown.card.text, re.DOTALL)


def test_a_batch_links_to_a_light_page_for_each_faulty_asset_and_keeps_its_filters(browser, tmp_path):
    (tmp_path / "assets").mkdir()
    shutil.copy(stages.EXAMPLE, tmp_path / "assets/fine.usda")
    shutil.copy(ARM, tmp_path / f"assets/{HOSTILE}.usda")
    summary(tmp_path, "batch", "assets", "--out", "shard", "--jobs", 1)
    summary(tmp_path, "merge", "shard", "--out", "out")
    (page,) = (tmp_path / "out/pages").glob("*.html")
    assert page.stat().st_size < 300_000 and "page" in results(tmp_path / "out")[f"assets/{HOSTILE}.usda"]

    browser.get((tmp_path / "out/report.html").as_uri())
    browser.find_element("css selector", ".card.doubtful").click()
    browser.find_element("id", "search").send_keys("é & weak")
    for go_back in (browser.back, lambda: browser.find_element("id", "back").click()):
        browser.find_element("link text", "See it").click()
        assert "Position" in Page(browser).charts()
        go_back()
        browser.refresh()  # or the browser's own cache of the page could do the work
        assert browser.find_element("id", "search").get_property("value") == "é & weak"
        assert browser.find_element("css selector", ".card.doubtful").get_attribute("aria-pressed") == "true"
        assert browser.find_element("id", "matches").text == "1 of 2"

    shutil.copy(tmp_path / "assets/fine.usda", tmp_path / f"assets/{HOSTILE}.usda")
    (tmp_path / "out/pages/mine.html").write_text("mine")
    for _ in range(2):  # the first run sets the faulty result aside
        summary(tmp_path, "batch", "assets", "--out", "out", "--jobs", 1)
        (tmp_path / "out/set-aside.jsonl").unlink(missing_ok=True)
    assert {file.name for file in (tmp_path / "out/pages").iterdir()} == {"mine.html", "plotly.js"}
