"""Every rule, with one file for each subject. No file here imports another."""

import pkgutil
from importlib import import_module

from ..diagnose.registry import Registry
from ..diagnose.rule import registered

for _module in pkgutil.iter_modules(__path__):
    import_module(f".{_module.name}", __name__)

RULES = Registry(registered())
