from django.urls import path

from agents.api import debug, mcp, traces  # noqa: F401 (debug adds its route to mcp's)
from agents.api.root import api

urlpatterns = [path("api/v1/", api.urls), path("", mcp.api.urls), path("v1/traces", traces.receive)]
