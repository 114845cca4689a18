"""An operation's call as code that runs as printed."""

import pprint
import shlex
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from agents import jsontext
from agents.runtime.registry import Operation

_PYTHON = """import json, os, urllib.request

payload = {payload}
request = urllib.request.Request(
    {url!r},
    data=json.dumps(payload).encode(),
    headers={{"Content-Type": "application/json"{token}}},
)
print(json.dumps(json.load(urllib.request.urlopen(request)), indent=2))"""

_JAVASCRIPT = """fetch({url}, {{
  method: "POST",
  headers: {{ "Content-Type": "application/json"{token} }},
  body: JSON.stringify({payload}),
}})
  .then((response) => response.json())
  .then((answer) => console.log(JSON.stringify(answer, null, 2)));"""


def examples(request: HttpRequest, op: Operation, given: Any) -> dict[str, Any]:
    """The context of templates/tools/examples.html."""
    url, token = request.build_absolute_uri("/mcp"), not settings.VENUE_NO_AUTH
    params = {"name": op.tool_name, "arguments": given}
    payload = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    text = jsontext.pretty(payload)
    curl = [
        f"curl {shlex.quote(url)}",
        *(['-H "Authorization: Bearer $VENUE_TOKEN"'] if token else []),
        "-H 'Content-Type: application/json'",
        f"-d {shlex.quote(text)}",
    ]
    python = _PYTHON.format(
        payload=pprint.pformat(payload, width=90, sort_dicts=False).replace(
            "\n", "\n" + " " * len("payload = ")
        ),
        url=url,
        token=', "Authorization": "Bearer " + os.environ["VENUE_TOKEN"]' if token else "",
    )
    javascript = _JAVASCRIPT.format(
        url=jsontext.dumps(url),
        payload=text.replace("\n", "\n  "),
        token=", Authorization: `Bearer ${process.env.VENUE_TOKEN}`" if token else "",
    )
    listed = [
        ("curl", "bash", " \\\n  ".join(curl)),
        ("Python", "python", python),
        ("JavaScript", "javascript", javascript),
        ("JSON-RPC", "json", text),
        ("Command", "bash", shlex.join(["venue", "call", op.path, jsontext.dumps(given)])),
    ]
    return {"examples": listed, "needs_token": token, "mcp_url": url}
