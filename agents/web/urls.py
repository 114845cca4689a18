"""Importing a feature's module is what adds its routes, panels and slots."""

import importlib
import pkgutil

from agents import web
from agents.web.kit.routes import patterns

for _module in pkgutil.iter_modules(web.__path__):
    importlib.import_module(f"{web.__name__}.{_module.name}")

urlpatterns = patterns()
