"""Starting the real Kit kernel with nothing that reaches for the network."""

import os
from contextlib import contextmanager

import omni

OFFLINE = {
    "/app/extensions/registryEnabled": False,
    "/app/internalSession": False,
    "/crashreporter/enabled": False,
    "/observability/disabled": True,
    "/structuredLog/enable": False,
    "/telemetry/disableInternalSessionCheck": True,
    "/telemetry/enableAnonymousData": False,
}


@contextmanager
def running(home, *arguments):
    if isinstance(omni.__path__, list):  # ovui freezes the namespace before Kit can add to it
        kernels = (os.path.join(folder, "kernel", "py", "omni") for folder in omni.__path__)
        omni.__path__.extend(list(filter(os.path.isdir, kernels)))
    from omni.kit_app import KitApp  # noqa: I001 (it puts carb on the path)
    import carb.settings

    plugins = ["carb.dictionary.plugin", "carb.settings.plugin"]
    carb.get_framework().load_plugins(loaded_file_wildcards=plugins, search_paths=["${CARB_APP_PATH}/kernel/plugins"])
    for setting, value in OFFLINE.items():  # as arguments alone they come too late to stop a DNS lookup
        carb.settings.get_settings().set(setting, value)
    settings = OFFLINE | {"/app/runWithoutRunloop": True, "/app/fastShutdown": False}
    app = KitApp()
    flags = [f"--{setting}={str(value).lower()}" for setting, value in settings.items()]
    app.startup([*arguments, *flags, "--portable-root", str(home), "--allow-root"])
    try:
        yield app
    finally:
        app.shutdown()
