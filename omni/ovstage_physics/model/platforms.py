"""The systems that the product runs on."""

import platform


def why_unsupported() -> str | None:
    if (system := platform.system()) == "Linux":
        return None
    return f"ovstage-physics needs Linux, and this is {system}. Nothing was installed or changed."
