"""The operations, one module per family. Importing a module declares them."""

import importlib
import pkgutil


def load() -> None:
    for family in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{family.name}")
