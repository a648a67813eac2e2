"""Commands and routes are found by where they live, so that adding one touches one file."""

import pkgutil
from importlib import import_module
from types import ModuleType


def modules_of(package: str) -> list[ModuleType]:
    return [import_module(f"{package}.{each.name}") for each in pkgutil.iter_modules(import_module(package).__path__)]
