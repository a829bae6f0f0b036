"""The size of a stage's page, and how fast it replays in software rendering: pages.py [FILE ...]"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chromium
import scenes

SECONDS = 3


def seconds_to_check(file: Path, *options) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "omni.ovstage_physics", "check", file, "--device", "cpu", *options]
    assert subprocess.run(command, capture_output=True).returncode in (0, 1)
    return time.perf_counter() - started


def frames_a_second(browser) -> float:
    return browser.execute_async_script(
        """const [seconds, done] = arguments, play = document.getElementById("play");
        const frames = () => Number(document.body.dataset.frames);
        const [first, started] = [frames(), performance.now()];
        requestAnimationFrame(function look() {
            const passed = (performance.now() - started) / 1000;
            if (play.textContent === "Play") play.click();
            if (passed < seconds) return requestAnimationFrame(look);
            play.click();
            done((frames() - first) / passed);
        });""",
        SECONDS,
    )


if __name__ == "__main__":
    print("| stage | check --html over check | MB | opens in, s | frames a second | colliders alone |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, chromium.started() as browser:
        for file in [*map(Path, sys.argv[1:]), scenes.props(Path(folder), 10_000)]:
            page = Path(folder, f"{file.stem}.html")
            cost = seconds_to_check(file, "--html", page) / seconds_to_check(file)
            started = time.perf_counter()
            browser.get(page.as_uri())
            chromium.settle(browser)
            opening, usual = time.perf_counter() - started, frames_a_second(browser)
            for switch in browser.find_elements("css selector", "[type=checkbox]:checked:not([name=colliders])"):
                switch.click()
            size, alone = page.stat().st_size / 1e6, frames_a_second(browser)
            print(f"| {file.stem} | {cost:.1f} | {size:.1f} | {opening:.1f} | {usual:.0f} | {alone:.0f} |")
