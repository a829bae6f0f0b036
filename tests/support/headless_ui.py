"""What headless omni.ui needs."""

import ctypes
import os
import shutil
import subprocess
from importlib import metadata

import stages

_DRIVER_CALLS = """
cuCtxCreate_v2 cuCtxDestroy_v2 cuDestroyExternalMemory cuDeviceGet cuExternalMemoryGetMappedBuffer
cuImportExternalMemory cuInit cuMemcpyDtoH_v2
""".split()
_NO_DEVICE = 100


def require(package, how):
    try:
        return metadata.distribution(package)
    except metadata.PackageNotFoundError:
        stages.unavailable(f"{package} is not installed; {how}")


def _loads(library):
    try:
        return bool(ctypes.CDLL(library))
    except OSError:
        return False


def ui_environment(folder):
    """ovui links NVIDIA's driver. Where there is none, it gets one that has no device."""
    require("ovui", "it needs Python 3.12")
    if not _loads("libvulkan.so.1"):
        stages.unavailable("Vulkan is not installed: apt install libvulkan1 mesa-vulkan-drivers")
    environment = os.environ | {"OMNIUI_HEADLESS": "1"}
    if _loads("libcuda.so.1"):
        return environment
    if not shutil.which("cc"):
        stages.unavailable("there is neither an NVIDIA driver nor a C compiler")
    source = "".join(f"int {call}() {{ return {_NO_DEVICE}; }}\n" for call in _DRIVER_CALLS)
    subprocess.run(
        ["cc", "-xc", "-shared", "-fPIC", "-o", folder / "libcuda.so.1", "-"], input=source, text=True, check=True
    )
    return environment | {"LD_LIBRARY_PATH": str(folder)}
