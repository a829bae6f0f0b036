"""Chromium without a display, a GPU or a network."""

import os
import shutil

_FLAGS = """
headless use-angle=swiftshader enable-unsafe-swiftshader disable-quic no-first-run disable-background-networking
disable-component-update disable-sync
""".split()


def is_installed() -> bool:
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


def started(*flags: str):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (*_FLAGS, "window-size=1400,1000", *flags, *(["no-sandbox"] * (os.geteuid() == 0))):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def settle(browser) -> None:
    """Waits until an asset's page has drawn all that is due."""
    browser.execute_async_script("""
        const wait = (left) => requestAnimationFrame(() =>
            left ? wait(document.body.dataset.frames ? left - 1 : left) : arguments[0]());
        wait(2);""")
