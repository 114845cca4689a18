from django.urls import path

from agents.api import mcp, traces
from agents.api.root import api

urlpatterns = [path("api/v1/", api.urls), path("", mcp.api.urls), path("v1/traces", traces.receive)]
