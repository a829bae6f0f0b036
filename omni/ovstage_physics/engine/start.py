"""Starting an engine in this process. Its packages are imported only then: that is slow, and may fail."""

from contextlib import suppress
from importlib import metadata
from typing import TYPE_CHECKING

from ..model.errors import EngineError
from ..model.release import RELEASE
from .interface import Placement

if TYPE_CHECKING:
    from .local import LocalEngine


def local_engine(placement: Placement) -> "LocalEngine":
    try:
        from .local import LocalEngine

        return LocalEngine(placement)
    except (ImportError, OSError) as error:
        raise EngineError(f"The engine cannot be loaded: {why_not_loaded(error)}") from error


def why_not_loaded(error: Exception) -> str:
    with suppress(metadata.PackageNotFoundError):
        if not (found := metadata.version("ovphysx")).startswith(f"{RELEASE}."):
            return (
                f"it needs ovphysx {RELEASE}, and this Python has {found}. Isaac Lab pins a release of its own, "
                "so install ovstage-physics in another environment."
            )
    return f"{error}. `ovstage-physics doctor` says how to fix it."
