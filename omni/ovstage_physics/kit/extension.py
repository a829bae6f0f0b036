"""What Kit starts and stops."""

import carb

import omni.ext

from .. import __version__


class OvstagePhysicsExtension(omni.ext.IExt):  # type: ignore[misc]
    """Makes `omni.ovstage_physics` importable in Kit. Nothing heavy loads until a Simulation is made."""

    def on_startup(self, ext_id: str) -> None:
        carb.log_info(f"ovstage-physics {__version__} started as {ext_id}")

    def on_shutdown(self) -> None:
        carb.log_info("ovstage-physics stopped")
