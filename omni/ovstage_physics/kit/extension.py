"""What Kit starts and stops."""

from contextlib import ExitStack
from importlib import import_module

import carb

import omni.ext

from .. import __version__
from ..model.platforms import why_unsupported
from .batch_app import start_if_asked


class OvstagePhysicsExtension(omni.ext.IExt):  # type: ignore[misc]
    """The extension.

    With no stage to follow, as on the bare kernel, it only makes the package importable and runs batches.
    """

    def on_startup(self, ext_id: str) -> None:
        self._exits = ExitStack()
        if reason := why_unsupported():  # before any other import of ours, which would fail in obscurer words
            self._refuse(reason)
            return
        if _has("omni.usd") and _has("omni.timeline"):
            from .toggle import Toggle
            from .validator_link import in_the_validator

            toggle = Toggle(self._exits)
            self._exits.enter_context(in_the_validator())
            if _has("omni.ui"):
                from .controls import Controls

                Controls(self._exits, toggle, ext_id)
        start_if_asked()
        carb.log_info(f"ovstage-physics {__version__} started as {ext_id}")

    def on_shutdown(self) -> None:
        self._exits.close()
        carb.log_info("ovstage-physics stopped")

    def _refuse(self, reason: str) -> None:
        carb.log_warn(reason)
        if _has("omni.ui"):
            import omni.ui as ui

            window = ui.Window("ovstage Physics", width=420, height=110)
            with window.frame:
                ui.Label(reason, word_wrap=True)
            self._exits.callback(window.destroy)


def _has(module: str) -> bool:
    try:
        import_module(module)
    except ImportError:
        return False
    return True
