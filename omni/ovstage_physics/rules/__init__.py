"""Every rule, with one file for each subject. No file here imports another."""

import pkgutil
from importlib import import_module

from ..lint.registry import Registry
from ..lint.rule import registered

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)

RULES = Registry(registered())
