"""Whether standalone omni.ui can start on this machine. It aborts the process on some of the reasons why not."""

import ctypes
import importlib.util
import os
import subprocess
import sys
import tempfile

from ..model.extras import install_command

_PROBE = "import omni.ui as ui; ui.init('probe', 64, 64); ui.shutdown()"
_LIBRARIES = {
    "libcuda.so.1": "ovui needs NVIDIA's driver (libcuda.so.1), even to draw without a GPU",
    "libvulkan.so.1": "ovui needs Vulkan. On Debian or Ubuntu: apt install libvulkan1 mesa-vulkan-drivers",
}


def why_no_ui(*, headless: bool) -> str | None:
    if importlib.util.find_spec("omni.ui") is None:
        return f"ovui is not installed. On Python 3.12, run `{install_command('view')}`"
    if sys.platform != "linux":
        return None
    for library, reason in _LIBRARIES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            return reason
    if not headless and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "there is no display. --screenshot OUT.png draws the panel without one"
    environment = os.environ | ({"OMNIUI_HEADLESS": "1"} if headless else {})
    with tempfile.TemporaryDirectory() as scratch:  # ImGui leaves an imgui.ini wherever it runs
        command = [sys.executable, "-P", "-c", _PROBE]
        probe = subprocess.run(command, env=environment, cwd=scratch, capture_output=True, text=True, errors="replace")
    if probe.returncode:
        return "ovui could not start: " + " ".join(probe.stderr.strip().splitlines()[-1:])
    return None
