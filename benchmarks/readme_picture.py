"""Makes the picture that the README opens with."""

import base64
import subprocess
import sys
import tempfile
from pathlib import Path

import chromium

PROJECT = Path(__file__).parents[1]
SIZE = {"width": 1200, "height": 660, "deviceScaleFactor": 1.5, "mobile": False}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium.started("hide-scrollbars") as browser:
        page = Path(folder, "page.html")
        check = ["check", "data/examples/sagging_arm.usda", "--html", page]
        subprocess.run([sys.executable, "-m", "omni.ovstage_physics", *check], cwd=PROJECT, check=True)
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", SIZE)
        browser.get(page.as_uri())
        chromium.settle(browser)
        above_the_keys = {"x": 0, "y": 0, "width": 1200, "height": browser.find_element("id", "keys").rect["y"]}
        shot = browser.execute_cdp_cmd("Page.captureScreenshot", {"clip": above_the_keys | {"scale": 1}})
        (PROJECT / "data/sagging_arm.png").write_bytes(base64.b64decode(shot["data"]))
