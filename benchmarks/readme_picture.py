"""Makes the README's picture of a failure under commands."""

import base64
import subprocess
import sys
import tempfile
from pathlib import Path

import chromium

PROJECT = Path(__file__).parents[1]
SIZE = {"width": 1200, "height": 780, "deviceScaleFactor": 1.25, "mobile": False}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium.started("hide-scrollbars") as browser:
        page = Path(folder, "page.html")
        check = ["check", "pick.usda", "--commands", "pick.csv", "--html", page]
        subprocess.run(
            [sys.executable, "-m", "omni.ovstage_physics", *check], cwd=PROJECT / "data/examples", check=True
        )
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", SIZE)
        browser.get(page.as_uri())
        chromium.settle(browser)
        browser.find_element("id", "clearest").click()
        chromium.settle(browser)
        chart = browser.find_element("css selector", "#charts figure").rect
        to_the_first_plots = {"x": 0, "y": 0, "width": SIZE["width"], "height": chart["y"] + chart["height"] + 6}
        shot = browser.execute_cdp_cmd("Page.captureScreenshot", {"clip": to_the_first_plots | {"scale": 1}})
        (PROJECT / "data/dropped_block.png").write_bytes(base64.b64decode(shot["data"]))
