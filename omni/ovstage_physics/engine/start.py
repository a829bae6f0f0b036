"""Starting an engine in this process. Its packages are imported only then: that is slow, and may fail."""

from typing import TYPE_CHECKING

from ..model.errors import EngineError
from .interface import Placement

if TYPE_CHECKING:
    from .local import LocalEngine


def local_engine(placement: Placement, *, threads: bool = True) -> "LocalEngine":
    try:
        from .local import LocalEngine
        from .physx.runtime import use_no_threads

        if not threads:
            use_no_threads()
        return LocalEngine(placement)
    except (ImportError, OSError) as error:
        raise EngineError(
            f"The engine cannot be loaded: {error}. `ovstage-physics doctor` says how to mend it."
        ) from error
