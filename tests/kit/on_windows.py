"""Run by test_kit.py: the extension, where Python says that it runs on Windows."""

import platform
import sys

import omni.ui as ui
from isaac import NAME, started, texts

with started(*sys.argv[1:]) as isaac:
    platform.system = lambda: "Windows"
    isaac.enable()
    isaac.draw()
    assert f"{NAME}.simulation.signals" not in sys.modules  # it cannot be imported there
    print("the window says:", *texts(ui.Workspace.get_window("ovstage Physics").frame), flush=True)
    isaac.enable(False)
