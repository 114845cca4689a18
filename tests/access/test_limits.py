"""Past a limit, the refusal names it. The server has far less memory than these inputs would unpack to."""

import zlib

import pytest
import zstandard

from tests.support.programs import Program
from tests.support.server import Refusal

MB = 2**20
JSON = {"Content-Type": "application/json"}


def bomb(encoding):
    """About 1.5 GB of spaces."""
    if encoding == "zstd":
        return zstandard.compress(b" " * 16 * MB) * 96
    packer = zlib.compressobj(wbits=31 if encoding == "gzip" else 15)
    first, block = (packer.compress(b" " * MB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + block * 1500


@pytest.fixture(scope="module")
def program(team):
    return Program(team)


@pytest.mark.parametrize(
    "path", ["/api/v1/run", "/mcp", "/v1/traces", "/new/", "/api/v1/import", "/import/", None]
)
def test_a_large_body_is_refused_whether_or_not_it_gives_its_length(team, program, path):
    megabytes, limit = (4, "limits.import_mb") if "import" in (path or "") else (2, "limits.body_mb")
    for body in (b" " * (megabytes * MB + 1), iter([b" " * MB] * megabytes + [b" "])):
        refused = team.http.post(path or program.chat_url, content=body)
        assert (refused.status_code, limit in refused.text) == (413, True)


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "zstd"])
def test_a_packed_body_is_never_unpacked_past_the_limit(team, encoding):
    body, headers = bomb(encoding), JSON | {"Content-Encoding": encoding}
    said = team.post("/v1/traces", body, headers=headers).json()["error"]
    assert ("must be gzip or deflate" if encoding == "zstd" else "limits.body_mb") in said
    for path in ("/api/v1/run", "/mcp", "/api/v1/import"):
        assert team.post(path, body, headers=headers).status_code == 400
    # The proxy hands it on as it is, here to a path at which the stub does not unpack it either.
    program = Program(team)
    assert team.post(program.chat_url.replace("/chat/", "/x/chat/"), body, headers=headers).status_code == 404
    program.stored()
    problem = team.http.get(f"/agents/{program.name}/recording/").text
    assert ("only gzip and zstd" if encoding == "deflate" else "limits.body_mb") in problem


@pytest.mark.parametrize("path", ["/api/v1/run", "/mcp", "/v1/traces", "/api/v1/import"])
@pytest.mark.parametrize("depth", [250, 300_000])
def test_deep_json_is_refused(team, path, depth):
    refused = team.post(path, b'{"a":' * depth + b"0" + b"}" * depth, headers=JSON)
    assert (refused.status_code, "nested more than" in refused.text) == (400, True)


def test_depth_cannot_be_built_up_from_shallow_inputs(ana):
    deep = 0
    for _ in range(190):
        deep = {"a": deep}
    with pytest.raises(Refusal, match=r"deep|segments"):
        ana.run("covia/write", path="w/" + "a/" * 5000, value=deep)


def test_a_reply_with_too_many_calls_runs_none(ana):
    name = ana.agent(tools=["v/ops/covia/append"])
    call = {"name": "covia_append", "arguments": {"path": "w/calls", "value": 1}}
    with pytest.raises(Refusal, match=r"limits\.calls_per_reply"):
        ana.run("agent/step", agentId=name, assistant={"toolCalls": [call] * 257})
    assert ana.run("covia/read", path="w/calls") == {"exists": False}


def test_jobs_past_the_limit_are_refused_until_one_ends(ana):
    def start():
        return ana.invoke("v/test/ops/delay", wait=False, delay=60_000, operation="v/test/ops/echo")["id"]

    started = []
    with pytest.raises(Refusal, match=r"limits\.concurrent_jobs") as refused:
        for _ in range(21):
            started.append(start())
    for job in started:
        ana.http.put(f"/api/v1/jobs/{job}/cancel")
    assert (refused.value.status, len(started)) == (429, 20)
    assert ana.invoke("v/test/ops/echo")["status"] == "COMPLETE"


def test_a_form_with_too_many_fields_is_refused(ana):
    refused = ana.post(
        "/new/", b"a=1&" * 10_001, headers={"Content-Type": "application/x-www-form-urlencoded"}
    )
    assert (refused.status_code, "10,000 fields" in refused.text) == (400, True)
