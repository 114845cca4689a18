import socket

import httpx2
import pytest
from django.core.management import call_command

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


@pytest.mark.parametrize("site", ["cross-site", "same-site"])
def test_another_site_may_link_to_a_page_but_not_embed_it(venue, browser, site):
    browser.get("/", params={"token": venue.token})
    for use, status in {"document": 200, "image": 403, "script": 403, "iframe": 403, "empty": 403}.items():
        assert browser.get("/", headers={"Sec-Fetch-Site": site, "Sec-Fetch-Dest": use}).status_code == status


def test_a_link_on_another_site_signs_in_but_never_switches_the_user(venue, browser):
    other = venue.user()
    linked = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert browser.get("/", params={"token": venue.token}, headers=linked).status_code == 302
    assert browser.get("/", params={"token": other.token}, headers=linked).status_code == 401
    assert other.did not in browser.get("/settings/").text
    browser.get("/", params={"token": other.token})
    assert other.did in browser.get("/settings/").text


def test_behind_tls_the_cookie_is_secure_and_bound_to_its_host(venue, browser):
    response = browser.get("/", params={"token": venue.token}, headers={"X-Forwarded-Proto": "https"})
    cookie = response.headers["Set-Cookie"].split("; ")
    assert cookie[0].startswith("__Host-")
    assert {"Secure", "Path=/"} <= set(cookie)


@pytest.mark.parametrize(
    "line",
    [
        *(f"POST {path}" for path in ("/api/v1/import", "/import/", "/mcp", "/v1/traces", "/proxy/k/openai")),
        *(f"GET {path}" for path in ("/api/v1/status", "/static/venue.css", "/?token=stale")),
    ],
)
@pytest.mark.parametrize("framing", ["Content-Length: 1000000", "Transfer-Encoding: chunked"])
def test_a_stranger_is_refused_before_sending_any_body(venue, line, framing):
    with socket.create_connection(("127.0.0.1", venue.port), timeout=20) as connection:
        head = f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer vpk_no\r\n{framing}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_every_answer_carries_the_policy(venue, browser):
    answers = [
        client.get(path)
        for path in (*PATHS, "/static/icon.svg")
        for client in (browser, venue.http)
        if path != "/mcp"
    ]
    for answer in (*answers, browser.get("/", headers={"Host": "other.invalid"})):
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert answer.headers["Cache-Control"] == "no-store" or answer.url.path.startswith("/static/")


def test_djangos_deployment_check_is_clean():
    call_command("check", deploy=True, fail_level="WARNING")


def test_no_auth_keeps_the_origin_check_and_the_body_limit(tmp_path):
    with Server(tmp_path, "--no-auth", toml="[limits]\nbody_mb = 1") as venue:
        del venue.http.headers["Authorization"]
        assert venue.run("agent/list") == {"agents": []}
        assert venue.post("/api/v1/run", LIST, headers={"Origin": "http://other.invalid"}).status_code == 403
        for body in (b" " * (2**20 + 1), iter([b" " * 2**19] * 3), iter([b" " * 2**20, b" "])):
            refused = venue.http.post("/api/v1/run", content=body)
            assert (refused.status_code, "limits.body_mb" in refused.text) == (413, True)


def test_no_auth_is_refused_off_loopback(venue):
    refused = venue.cli("serve", "--no-auth", "--host", "0.0.0.0", "--port", "0")
    assert (refused.returncode, "loopback" in refused.stderr) == (1, True)
