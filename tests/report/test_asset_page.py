"""The page of one stage, in a real browser."""

import json
import shutil

import chromium
import pytest
import stages
from batches import results, summary
from commands import command

from omni.ovstage_physics import Simulation

pytestmark = [pytest.mark.engine, pytest.mark.slow]

ARM = stages.EXAMPLE.with_name("sagging_arm.usda")
HOSTILE = "<img src=x onerror=\"document.title='run'\"> & 'é' <!--<script>"
SHOULDER, FORE = "/World/arm/shoulder", "/World/arm/fore"
PIXELS = """
    const canvas = arguments[0], copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);"""
RED_PIXELS = f"""{PIXELS}
    return data.filter((red, at) => at % 4 === 0 && red > data[at + 1] + 60 && red > data[at + 2] + 60).length;"""
RIGHTMOST_BLUE = f"""{PIXELS}
    const isBlue = (x, y) => data[4 * (y * canvas.width + x) + 2] > data[4 * (y * canvas.width + x)] + 40;
    for (let x = canvas.width - 1; x >= 0; x--)
        for (let y = 0; y < canvas.height; y++) if (isBlue(x, y) && isBlue(x - 12, y)) return [x - 6, y];"""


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
    assert command("check", file, "--html", file.with_name("page.html"), "--ignore", "RB").returncode < 2
    return file.with_name("page.html")


class Page:
    def __init__(self, browser, file=None):
        self.browser = browser
        if file:
            browser.get(file.as_uri())
        chromium.settle(browser)

    def __getitem__(self, selector):
        chromium.settle(self.browser)
        return self.browser.find_element("css selector", selector)

    def all(self, selector):
        return [each for each in self.browser.find_elements("css selector", selector) if each.is_displayed()]

    def open(self, words):
        next(card for card in self.all(".finding button") if words in card.text).click()

    def choose(self, prim):
        self["#parts"].find_element("xpath", f"option[.='{prim}']").click()

    def scrub(self, sample):
        from selenium.webdriver import Keys

        self["#time"].send_keys(Keys.HOME + Keys.ARROW_RIGHT * sample)

    def value(self, name):
        lines = self["#values"].text.splitlines()
        return lines[lines.index(name) + 1]

    def position(self):
        return json.loads(self.value("position now").split(")")[0].replace("(", "[") + "]")

    def red_pixels(self):
        return self.browser.execute_script(RED_PIXELS, self["canvas"])


def test_a_finding_is_lit_at_its_moment_beside_the_run_with_the_change(browser, page):
    shown = Page(browser, page)
    shown.open("drive-too-weak")
    assert shown["#parts"].get_property("value") == SHOULDER and shown[".labels"].text == "arm/shoulder"
    assert float(shown.value("position now").split()[0]) > 45 and shown["#clock"].text != "0.00 s"
    assert [each.text for each in shown.all("figcaption")] == ["As authored.", "With maxForce at 12.9 N m."]
    faulty, mended = (browser.execute_script(RED_PIXELS, canvas) for canvas in shown.all("canvas"))
    assert faulty > 300 and mended == 0
    assert {"before", "target", "limit", "with the change"} <= {each.text for each in shown.all(".legendtext")}
    shown["[name=joints]"].click()
    assert shown.red_pixels() == 0


def test_scrubbing_shows_the_engine_s_pose_and_a_click_finds_the_part_there(browser, page):
    from selenium.webdriver import ActionChains

    shown = Page(browser, page)
    shown.open("drive-too-weak")
    shown.choose(FORE)
    shown.scrub(20)
    with Simulation(ARM, "cpu") as simulation:
        simulation.step(20)
        assert shown.position() == pytest.approx(simulation.bodies()[FORE]["position"], abs=1e-3)
    assert shown.value("mass") == "1 kg" and "drive-too-weak" in shown["#own-findings"].text

    shown["[name=joints]"].click()
    canvas = shown["canvas"]
    width, height = canvas.size["width"], canvas.size["height"]
    rightmost_blue = browser.execute_script(RIGHTMOST_BLUE, canvas)
    for (x, y), prim in (((5, height - 40), ""), (rightmost_blue, FORE)):
        ActionChains(browser).move_to_element_with_offset(canvas, x - width // 2, y - height // 2).click().perform()
        assert shown["#parts"].get_property("value") == prim


def test_it_plays_and_orbits_by_keyboard(browser, page):
    from selenium.webdriver import Keys
    from selenium.webdriver.support.wait import WebDriverWait

    shown = Page(browser, page)
    shown.open("drive-too-weak")
    at_first, ruler = shown.red_pixels(), shown[".ruler"].size
    shown["canvas"].send_keys(Keys.ARROW_LEFT * 4)
    assert abs(shown.red_pixels() - at_first) > 0.1 * at_first
    shown["canvas"].send_keys("+")
    assert shown[".ruler"].size != ruler
    shown["#frame"].send_keys(Keys.ENTER)
    assert shown.red_pixels() == pytest.approx(at_first, rel=0.02)
    shown["#play"].send_keys(Keys.SPACE)
    WebDriverWait(browser, 30).until(lambda _: shown["#clock"].text == "3.00 s" and shown["#play"].text == "Play")


def test_it_opens_on_the_worst_finding_and_names_stay_text(browser, page):
    shown = Page(browser, page)
    assert shown[".finding button"].get_attribute("aria-pressed") == "true" and "warning" in shown["h1"].text
    assert HOSTILE in shown["header code"].text and f"</script>{HOSTILE}" in shown["#findings"].text
    assert browser.execute_script("return document.images.length") == 0 and browser.title != "run"
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_in_a_narrow_window_without_webgl_the_text_is_all_there(start_browser, page):
    with start_browser("disable-3d-apis", "window-size=500,900") as browser:
        shown = Page(browser, page)
        shown.open("drive-too-weak")
        assert shown["#no-webgl"].is_displayed() and "effort limit of 6 N m" in shown["#findings"].text
        assert shown.value("maxForce") == "6 N m" and browser.get_log("browser") == []
        assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_robot_adds_the_data_sheet_and_the_step_responses(browser, tmp_path):
    assert command("robot", ARM, "--html", tmp_path / "robot.html").returncode == 0
    shown = Page(browser, tmp_path / "robot.html")
    assert (
        "Hold fail" in shown[".tests"].text and "shoulder -120..120 40 (2290/rad) 2 (115/rad) 6" in shown[".robot"].text
    )
    assert [each.text for each in shown.all("[data-steps] .legendtext")] == ["shoulder", "elbow"]


def test_run_replays_its_own_steps_and_is_no_different_for_it(browser, tmp_path):
    options = ("run", stages.EXAMPLE, "--steps", 40, "--json", "--device", "cpu")
    bodies = json.loads(command(*options, "--html", tmp_path / "run.html").stdout)["bodies"]
    assert bodies == json.loads(command(*options).stdout)["bodies"]
    shown = Page(browser, tmp_path / "run.html")
    shown.choose(FORE)
    shown.scrub(99)
    assert shown.position() == pytest.approx(bodies[FORE]["position"], abs=1e-3)


def test_a_batch_links_to_a_light_page_for_each_faulty_asset(browser, tmp_path):
    (tmp_path / "assets").mkdir()
    shutil.copy(stages.EXAMPLE, tmp_path / "assets/fine.usda")
    shutil.copy(ARM, tmp_path / f"assets/{HOSTILE}.usda")
    summary(tmp_path, "batch", "assets", "--out", "shard", "--jobs", 1)
    summary(tmp_path, "merge", "shard", "--out", "out")
    (page,) = (tmp_path / "out/pages").glob("*.html")
    assert page.stat().st_size < 300_000 and "page" in results(tmp_path / "out")[f"assets/{HOSTILE}.usda"]
    browser.get((tmp_path / "out/report.html").as_uri())
    browser.find_element("link text", "See it").click()
    assert Page(browser).all(".legendtext")

    shutil.copy(tmp_path / "assets/fine.usda", tmp_path / f"assets/{HOSTILE}.usda")
    (tmp_path / "out/pages/mine.html").write_text("mine")
    for _ in range(2):  # the first run sets the faulty result aside
        summary(tmp_path, "batch", "assets", "--out", "out", "--jobs", 1)
        (tmp_path / "out/set-aside.jsonl").unlink(missing_ok=True)
    assert {file.name for file in (tmp_path / "out/pages").iterdir()} == {"mine.html", "plotly.js"}
