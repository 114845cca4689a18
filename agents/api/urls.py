from django.urls import path

from agents.api import mcp
from agents.api.root import api

urlpatterns = [path("api/v1/", api.urls), path("", mcp.api.urls)]
