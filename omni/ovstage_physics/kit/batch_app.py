"""Running a batch when Kit's settings ask for one."""

import signal
import sys
import traceback
from typing import Any

import carb.settings

SETTINGS = "/exts/omni.ovstage_physics/batch"
IS_BATCH_APP = "/exts/omni.ovstage_physics/isBatchApp"


def start_if_asked() -> None:
    """Does nothing, and loads nothing, in an app that names no batch."""
    settings = carb.settings.get_settings()
    if not settings.get(SETTINGS) and not settings.get(IS_BATCH_APP):
        return
    from carb.eventdispatcher import get_eventdispatcher

    import omni.kit.app

    def run_and_quit(_: Any) -> None:
        observer.reset()
        omni.kit.app.get_app().post_uncancellable_quit(_run(settings.get(SETTINGS) or {}))

    # On the first frame, when every extension has started.
    observer = get_eventdispatcher().observe_event(
        event_name=omni.kit.app.GLOBAL_EVENT_UPDATE, on_event=run_and_quit, observer_name="ovstage-physics batch"
    )


def _run(settings: dict[str, Any]) -> int:
    """Runs the batch, and returns its exit status.

    Whatever goes wrong must become a status: Kit would log an exception, and run on for ever.
    """
    from ..model.errors import OvstagePhysicsError
    from ..simulation.signals import Termination

    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Kit's own would wait for the next frame
        termination = Termination()
        from ..batch.request import Request
        from ..batch.run import run_batch
        from ..report.words import printable

        try:
            status = run_batch(Request.from_settings(settings))
            return 128 + termination.number if termination.number else status
        except OvstagePhysicsError as error:
            print(f"error: {printable(error)}", file=sys.stderr)
    except ImportError as error:
        print(f"error: Kit's Python lacks {error.name}. Add its folder to /app/python/extraPaths.", file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
    return 2
