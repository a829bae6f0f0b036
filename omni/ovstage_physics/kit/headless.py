"""Running a batch when Kit's settings ask for one."""

import carb.settings

SETTINGS = "/exts/omni.ovstage_physics/batch"


def start_if_asked() -> None:
    """Does nothing, and loads nothing, in an app that names no batch."""
    if carb.settings.get_settings().get(SETTINGS):
        raise NotImplementedError("Batches do not run in Kit yet.")
