"""Whether this machine has a GPU that CUDA can use. Needs none of the engine's packages."""

import ctypes
import os
from contextlib import suppress
from functools import cache

_DRIVER = "libcuda.so.1"


@cache
def gpu_count() -> int:
    if os.environ.get("OVPHYSX_DISABLE_GPU"):
        return 0
    try:
        driver = ctypes.CDLL(_DRIVER)
        count = ctypes.c_int()
        return count.value if driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 else 0
    except (OSError, AttributeError):
        return 0


def gpu_description() -> str:
    """The first GPU's name, and the newest CUDA that its driver has."""
    name, version = ctypes.create_string_buffer(256), ctypes.c_int()
    with suppress(OSError, AttributeError):
        driver = ctypes.CDLL(_DRIVER)
        driver.cuDeviceGetName(name, len(name), 0)
        driver.cuDriverGetVersion(ctypes.byref(version))
    return (
        f"{name.value.decode(errors='replace') or 'unnamed'}, CUDA {version.value // 1000}.{version.value % 1000 // 10}"
    )
