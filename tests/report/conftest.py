from importlib.util import find_spec

import chromium
import pytest
import stages


@pytest.fixture(scope="session")
def start_browser():
    if not find_spec("selenium"):
        stages.unavailable("selenium is not installed")
    if not chromium.is_installed():
        stages.unavailable("chromium and chromedriver are not both on the path")
    return chromium.started


@pytest.fixture(scope="module")
def running_browser(start_browser):
    with start_browser() as browser:
        browser.implicitly_wait(2)
        yield browser


@pytest.fixture
def browser(running_browser):
    yield running_browser
    assert running_browser.get_log("browser") == []
