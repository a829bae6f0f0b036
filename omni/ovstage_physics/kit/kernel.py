"""Starting the `omniverse-kit` kernel with nothing that reaches for the network."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import omni

from ..model.errors import EngineError
from ..model.extras import install_command

OFFLINE = {
    "/app/extensions/registryEnabled": False,
    "/app/internalSession": False,
    "/crashreporter/enabled": False,
    "/observability/disabled": True,
    "/structuredLog/enable": False,
    "/telemetry/disableInternalSessionCheck": True,
    "/telemetry/enableAnonymousData": False,
}
# Without the first the app stops at once, and without the second it always exits with 0.
_EMBEDDED = {"/app/runWithoutRunloop": True, "/app/fastShutdown": False}


def start_kernel(home: str | os.PathLike[str], arguments: Sequence[str] = ()) -> Any:
    """A running KitApp, whose `shutdown()` gives the exit status. Kit keeps its logs and caches in `home`."""
    app = _import_kit()()
    import carb.settings

    plugins = ["carb.dictionary.plugin", "carb.settings.plugin"]
    carb.get_framework().load_plugins(loaded_file_wildcards=plugins, search_paths=["${CARB_APP_PATH}/kernel/plugins"])
    for setting, value in OFFLINE.items():  # as arguments alone they come too late to stop a DNS lookup
        carb.settings.get_settings().set(setting, value)
    flags = [f"--{setting}={str(value).lower()}" for setting, value in (OFFLINE | _EMBEDDED).items()]
    app.startup([*map(str, arguments), *flags, "--portable-root", os.fspath(home), "--allow-root"])
    return app


def _import_kit() -> Any:
    if isinstance(omni.__path__, list):  # ovui freezes the namespace before Kit can add to it
        kernels = (os.path.join(folder, "kernel", "py", "omni") for folder in omni.__path__)
        omni.__path__.extend(list(filter(os.path.isdir, kernels)))
    # The import asks about the licence unless the user has accepted it. With no input it cannot wait.
    stdin, sys.stdin = sys.stdin, io.StringIO()
    try:
        with redirect_stdout(io.StringIO()):
            from omni.kit_app import KitApp
    except EOFError:
        raise EngineError(
            "NVIDIA's licence for Kit has not been accepted here. To read and answer it, run: "
            f'{sys.executable} -c "import omni.kit_app"\n'
            "Or, if you accept it, set OMNI_KIT_ACCEPT_EULA=yes. A batch also runs without --kit."
        ) from None
    except (ImportError, OSError) as error:
        raise EngineError(
            f"Kit cannot be loaded: {error}. On Python 3.12, run: {install_command('kit')}\n"
            "A batch also runs without --kit."
        ) from None
    finally:
        sys.stdin = stdin
    return KitApp
