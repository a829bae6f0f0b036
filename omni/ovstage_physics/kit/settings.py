"""The extension's persistent settings."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import carb
import carb.settings
import carb.tokens

from ..playback.controller import Options
from . import builtin_physics

ROOT = "/persistent/exts/omni.ovstage_physics"


def get(name: str) -> Any:
    return carb.settings.get_settings().get(f"{ROOT}/{name}")


def put(name: str, value: Any) -> None:
    carb.settings.get_settings().set(f"{ROOT}/{name}", value)


def options() -> Options:
    return Options(
        device=get("device"),
        mode=get("mode"),
        isolated=_always_isolates() or builtin_physics.is_loaded(),
        python=str(get("python") or "") or None,
        host_python=_kit_python(),
        patience=_patience(),
    )


@contextmanager
def watched(on_change: Callable[[], None]) -> Iterator[None]:
    settings = carb.settings.get_settings()
    subscription = settings.subscribe_to_tree_change_events(ROOT, lambda *_: on_change())
    try:
        yield
    finally:
        settings.unsubscribe_to_change_events(subscription)


def _always_isolates() -> bool:
    if (isolation := get("isolation")) not in ("auto", "always"):
        carb.log_warn(f"{ROOT}/isolation is {isolation!r}, and is taken for auto. Set it to auto or always.")
    return bool(isolation == "always")


def _patience() -> float:
    with suppress(TypeError, ValueError):
        if 0 < (seconds := float(get("patience"))) < math.inf:
            return seconds
    usual = Options().patience
    carb.log_warn(f"{ROOT}/patience is {get('patience')!r}, and is taken for {usual:g}. Set it to seconds above zero.")
    return usual


def _kit_python() -> str | None:
    """The interpreter that comes with Kit. In a full Kit, sys.executable is Kit itself."""
    if Path(sys.executable).name.lower().startswith("python"):
        return None
    folder = Path(carb.tokens.get_tokens_interface().resolve("${kit}"), "python")
    return next((str(file) for file in (folder / "bin/python3", folder / "python.exe") if file.exists()), None)
