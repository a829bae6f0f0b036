"""Starting an engine, here or in a worker. Its packages are imported only then: that is slow, and may fail."""

from typing import TYPE_CHECKING

from ..model.errors import EngineError
from ..workers.interpreter import Worker
from .interface import Engine, Placement
from .remote import RemoteEngine

if TYPE_CHECKING:
    from .local import LocalEngine


def start_engine(placement: Placement, isolated: bool | Worker) -> Engine:
    if not isolated:
        return local_engine(placement)
    return RemoteEngine(placement, isolated if isinstance(isolated, Worker) else Worker())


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
