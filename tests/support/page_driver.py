"""An asset's page in a browser, as a user has it."""

import json
import re
from contextlib import contextmanager

import chromium
import numpy as np

_PIXELS = """
    const canvas = arguments[0], copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    const leads = (at, lane, by) => [0, 1, 2].every((i) => i === lane || data[at + lane] > data[at + i] + by);
    const count = (isWanted) => data.filter((_, at) => at % 4 === 0 && isWanted(at)).length;"""
_COLOURS = {
    "red": "leads(at, 0, 60)",
    "blue": "leads(at, 2, 15)",
    "violet": "Math.min(data[at], data[at + 2]) > data[at + 1] + 20",
}
_RIGHTMOST_BLUE = f"""{_PIXELS}
    const isBlue = (x, y) => data[4 * (y * canvas.width + x) + 2] > data[4 * (y * canvas.width + x)] + 40;
    for (let x = canvas.width - 1; x >= 0; x--)
        for (let y = 0; y < canvas.height; y++) if (isBlue(x, y) && isBlue(x - 12, y)) return [x - 6, y];"""
_CHARTS = """return [...document.querySelectorAll("#charts figure")].map((figure) => {
    const { data, layout } = figure.querySelector(".graph");
    const traces = data.map(({ meta, x, y }) => [meta.name, x, y.map((v) => (Number.isFinite(v) ? v : null))]);
    const shapes = layout.shapes.map(({ type, x0, x1 }) => [type, [x0, x1]]);
    return [figure.querySelector("figcaption").firstChild.data, traces, shapes, layout.yaxis.range];
});"""
# What sticks out of the page, or is cut by a box that does not scroll.
_CUT = """return [...document.querySelectorAll("body *")].filter((element) => {
    const isManaged = element.closest(".graph, #js-plotly-tester, select, [role=region] *");
    if (isManaged || !element.checkVisibility()) return false;
    const { left, right } = element.getBoundingClientRect(), style = getComputedStyle(element);
    const hides = (overflow, inner, outer) => overflow !== "visible" && inner > outer + 1;
    return left < -1 || right > innerWidth + 1 || (!element.matches("[role=region], input") &&
        (hides(style.overflowX, element.scrollWidth, element.clientWidth) ||
        hides(style.overflowY, element.scrollHeight, element.clientHeight)));
}).map((element) => element.outerHTML.slice(0, 80));"""
_CONTROLS = """return [...document.querySelectorAll("a, button, input, select, summary, canvas, [role=region]")]
    .filter((element) => element.checkVisibility() && !element.disabled);"""


class Chart:
    """What plotly was given to draw."""

    def __init__(self, traces, shapes, axis_range):
        self.range, self.lines = axis_range, {}
        self.onset, self.window = dict(shapes).get("line", [None])[0], dict(shapes).get("rect")
        for name, times, values in traces:
            values = np.array(values, float)
            if name in self.lines and "limit" in name and name != "limit":
                continue  # the limit in the other direction
            self.lines[name] = (np.array(times), self.lines.get(name, (0, 0))[1] + values)  # a load has two halves

    def __getitem__(self, name):
        return self.lines[name][1]

    def times(self, name):
        return self.lines[name][0]

    def shaded_mean(self, name):
        times, values = self.lines[name]
        return values[(times > self.window[0] + 1e-4) & (times < self.window[1] + 1e-4)].mean()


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
        chromium.settle(self.browser)
        return [each for each in self.browser.find_elements("css selector", selector) if each.is_displayed()]

    def texts(self, selector):
        return [each.text for each in self.all(selector)]

    def open(self, words):
        next(card for card in self.all(".finding h3 button") if words in card.text).click()

    @property
    def card(self):
        """The one that is open."""
        return self[".finding:has(h3 [aria-pressed=true])"]

    def select(self, selector, text):
        self[selector].find_element("xpath", f".//option[.='{text}']").click()

    def choose(self, prim):
        self.select("#parts", prim)

    def scrub(self, sample):
        from selenium.webdriver import Keys

        self["#time"].send_keys(Keys.END if sample is None else Keys.HOME + Keys.ARROW_RIGHT * sample)

    def click_at(self, element, x, y):
        from selenium.webdriver import ActionChains

        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        x, y = x - element.size["width"] // 2, y - element.size["height"] // 2
        ActionChains(self.browser, duration=0).move_to_element_with_offset(element, x, y).pause(0.06).click().perform()

    def click_rightmost_link(self, canvas):
        self.click_at(canvas, *self.browser.execute_script(_RIGHTMOST_BLUE, canvas))

    def value(self, name):
        lines = self["#values"].text.splitlines()
        return lines[lines.index(name) + 1]

    def position(self):
        return json.loads(self.value("position now").split(")")[0].replace("(", "[") + "]")

    def pixels(self, colour, side=0):
        return self.browser.execute_script(
            f"{_PIXELS} return count((at) => {_COLOURS[colour]});", self.all("canvas")[side]
        )

    def charts(self):
        chromium.settle(self.browser)
        return {title: Chart(*rest) for title, *rest in self.browser.execute_script(_CHARTS)}

    def is_on_the_first_screen(self, element):
        return element.rect["y"] + element.rect["height"] <= self.browser.execute_script("return innerHeight")


def numbers_in(text):
    """Those that stand alone, and are no part of a name."""
    return [float(number) for number in re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]\d+)?(?!\w)", text)]


@contextmanager
def narrow(browser):
    size = {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def assert_nothing_is_cut_or_out_of_reach(browser):
    """Tab must reach every control."""
    from selenium.webdriver import ActionChains, Keys

    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    assert not (cut := browser.execute_script(_CUT)), cut
    controls = browser.execute_script(_CONTROLS)
    browser.execute_script(
        "window.reached = [arguments[0]]; addEventListener('focusin', (event) => reached.push(event.target));"
        "arguments[0].focus()",
        controls[0],
    )
    ActionChains(browser).send_keys(Keys.TAB * (len(controls) - 1)).perform()
    missed = set(controls) - set(browser.execute_script("return reached"))
    assert not missed, [control.get_attribute("outerHTML")[:80] for control in missed]
