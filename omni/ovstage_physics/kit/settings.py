"""The extension's persistent settings."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import carb.settings
import carb.tokens

from ..ui.controller import Options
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
        isolated=get("isolation") == "always" or builtin_physics.is_loaded(),
        python=get("python") or None,
        host_python=_kit_python(),
        patience=float(get("patience")),
    )


@contextmanager
def watched(on_change: Callable[[], None]) -> Iterator[None]:
    settings = carb.settings.get_settings()
    subscription = settings.subscribe_to_tree_change_events(ROOT, lambda *_: on_change())
    try:
        yield
    finally:
        settings.unsubscribe_to_change_events(subscription)


def _kit_python() -> str | None:
    """In a full Kit, sys.executable is Kit itself."""
    if Path(sys.executable).name.lower().startswith("python"):
        return None
    folder = Path(carb.tokens.get_tokens_interface().resolve("${kit}"), "python")
    return next((str(file) for file in (folder / "bin/python3", folder / "python.exe") if file.exists()), None)
