"""What `batch --kit` runs: the headless app on the `omniverse-kit` kernel, with settings from standard input."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from ..model.errors import EngineError
from .kernel import start_kernel

_NAME = "omni.ovstage_physics"
_PACKAGE = Path(__file__).parents[1]


def launch(batch: dict[str, Any]) -> int:
    with tempfile.TemporaryDirectory(prefix="ovstage-physics-") as home:
        is_checkout = (_PACKAGE.parents[1] / "config/extension.toml").is_file()
        root = _PACKAGE.parents[1] if is_checkout else _PACKAGE
        (extensions := Path(home, "exts")).mkdir()
        # Kit takes an extension's id from its folder's name.
        (extensions / _NAME).symlink_to(root if is_checkout else root / "exts" / _NAME)
        arguments = [str(root / "apps" / f"{_NAME}.batch.kit"), "--ext-folder", str(extensions)]
        app = start_kernel(home, arguments)
        import carb.settings

        for name, value in batch.items():  # not before the start, which expands any ${token} in a file's name
            carb.settings.get_settings().set(f"/exts/{_NAME}/batch/{name}", value)
        try:
            if not app.extension_manager.is_extension_enabled(_NAME):
                raise EngineError(f"Kit did not enable {_NAME}. Install ovstage-physics again, or leave out --kit.")
            while app.is_running():
                app.update()
        finally:
            status: int = app.shutdown()
    return status


if __name__ == "__main__":
    sys.stdout = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Kit logs to descriptor 1, which would corrupt --json
    try:
        sys.exit(launch(json.load(sys.stdin)))
    except EngineError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
