import httpx2
import pytest

from tests.support.server import Server

PATHS = ["/", "/api/v1/agents", "/api/v1/openapi.json", "/mcp", "/tools/", "/nothing"]
LIST = {"operation": "v/ops/agent/list"}


@pytest.fixture
def browser(venue):
    with httpx2.Client(base_url=venue.url, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("path", PATHS)
def test_every_path_needs_a_token(browser, path):
    assert browser.get(path).status_code == 401
    assert browser.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401


@pytest.mark.parametrize("path", ["/api/v1/status", "/static/venue.css"])
def test_the_status_and_static_files_are_public(browser, path):
    assert browser.get(path).status_code == 200


@pytest.mark.parametrize("path", [*PATHS, "/api/v1/status", "/proxy/key/v1/models", "/v1/traces"])
@pytest.mark.parametrize("header", [{"Host": "other.invalid"}, {"Origin": "http://other.invalid"}])
def test_another_host_or_origin_is_refused_even_with_a_token(venue, path, header):
    assert venue.http.get(path, headers=header).status_code == 403


def test_the_sign_in_link_sets_a_guarded_cookie_and_drops_the_token(venue, browser):
    response = browser.get("/", params={"token": venue.token})
    assert (response.status_code, response.headers["Location"]) == (302, "/")
    assert {"HttpOnly", "SameSite=Lax"} <= set(response.headers["Set-Cookie"].split("; "))
    page = browser.get("/api/v1/docs")
    assert page.status_code == 200
    assert "unsafe" not in page.headers["Content-Security-Policy"]


def test_a_cookie_changes_nothing_unless_the_request_proves_its_origin(venue, browser):
    browser.get("/", params={"token": venue.token})
    origins = [{}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": venue.url}]
    statuses = [browser.post("/api/v1/run", json=LIST, headers=origin).status_code for origin in origins]
    assert statuses == [401, 403, 403, 200]


def test_no_auth_keeps_the_origin_check_and_the_body_limit(tmp_path):
    with Server(tmp_path, "--no-auth", toml="[limits]\nbody_mb = 1") as venue:
        del venue.http.headers["Authorization"]
        assert venue.run("agent/list") == {"agents": []}
        assert venue.post("/api/v1/run", LIST, headers={"Origin": "http://other.invalid"}).status_code == 403
        for body in (b" " * (2**20 + 1), iter([b" " * 2**19] * 3)):
            refused = venue.http.post("/api/v1/run", content=body)
            assert (refused.status_code, "limits.body_mb" in refused.text) == (413, True)


def test_no_auth_is_refused_off_loopback(venue):
    refused = venue.cli("serve", "--no-auth", "--host", "0.0.0.0", "--port", "0")
    assert (refused.returncode, "loopback" in refused.stderr) == (1, True)
