"""Whether this machine has a GPU that CUDA can use. Needs none of the engine's packages."""

import ctypes
import os
import sys
from functools import cache


@cache
def gpu_count() -> int:
    if os.environ.get("OVPHYSX_DISABLE_GPU"):
        return 0
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        count = ctypes.c_int()
        return count.value if driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 else 0
    except (OSError, AttributeError):
        return 0
