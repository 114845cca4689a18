"""Connections go only to these tests' own sites. Every other address is classified and never contacted."""

import asyncio
import socket
from ipaddress import IPv4Address, ip_address

import pytest
from hypothesis import given, strategies

from agents import config
from agents.outbound import addresses, web
from tests.support.server import Refusal
from tests.support.site import Site


@pytest.fixture(scope="module")
def private():
    with Site() as site:
        yield site
        assert site.seen == []


@pytest.fixture
def get(tooled):
    return lambda url, **more: tooled.run("http/get", url=url, **more)


def test_it_returns_status_body_and_headers(get, allowed):
    fetched = get(f"{allowed.url}/page?a=1", queryParams={"b": "x y", "n": 2}, headers={"X-Key": "k"})
    assert (fetched["status"], fetched["body"], fetched["headers"]["x-page"]) == (
        200,
        "/page?a=1&b=x+y&n=2",
        "home",
    )
    assert allowed.seen[-1][1]["X-Key"] == "k"
    assert get(f"{allowed.url}/missing")["status"] == 404
    assert get(f"{allowed.url}/latin")["body"] == "café"


def test_an_agent_calls_it_as_http_get(step, allowed):
    assert (
        step(["v/ops/http/get"], "http_get", {"url": f"{allowed.url}/go?to=/next"})["result"]["body"]
        == "/next"
    )


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433", "user@127.0.0.1"])
def test_loopback_is_refused_however_it_is_spelled(get, private, host):
    with pytest.raises(Refusal, match=r"private or local address|Cannot find the host"):
        get(f"http://{host}:{private.port}/")


def test_each_redirect_is_checked(get, allowed, private):
    with pytest.raises(Refusal, match=r"private or local address.*\[http\]"):
        get(f"{allowed.url}/go", queryParams={"to": f"/go?to={private.url}/"})


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/loop", "redirected more than 10 times"),
        ("/large", "over the limit of 1 MB"),
        ("/packed", "over the limit of 1 MB"),
        ("/go?to=about:blank", "url must be|request failed"),
        ("/\0", "request failed"),
        ("/\ud83e", "request failed"),
    ],
)
def test_what_cannot_be_fetched_is_refused_by_name(get, allowed, path, cause):
    with pytest.raises(Refusal, match=cause):
        get(allowed.url + path)


@pytest.mark.parametrize("url", ["", "words", "http://", "data:text/plain,hi"])
def test_only_web_urls_are_taken(get, url):
    with pytest.raises(Refusal, match=r"url must be|no host"):
        get(url)


def test_a_name_is_looked_up_once_and_headers_stay_with_their_host(allowed, monkeypatch):
    lookups, look_up = [], socket.getaddrinfo

    def resolve(host, *rest, **more):
        lookups.append(host)
        return look_up("127.0.0.1", *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    settings = config.Settings(http=config.Http(allow=["one.test", "two.test"]))
    monkeypatch.setattr(config, "settings", lambda: settings)
    one, two = f"one.test:{allowed.port}", f"two.test:{allowed.port}"
    asyncio.run(web.get(f"http://{one}/go?to=http://{two}/", {"X-Key": "k"}, {}))
    assert [(seen["Host"], seen.get("X-Key")) for _, seen in allowed.seen[-2:]] == [(one, "k"), (two, None)]
    assert lookups == ["one.test", "two.test"]


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0"),
        *("224.0.0.1", "255.255.255.255", "192.0.0.100", "198.18.0.1"),
        *(
            "::",
            "::1",
            "fe80::1%eth0",
            "fd00::1",
            "fec0::1",
            "ff02::1",
            "::10.0.0.1",
            "2001::1",
            "64:ff9b:1::1",
        ),
    ],
)
def test_internal_addresses_are_not_public(address):
    assert not addresses.is_public(ip_address(address))


def test_ordinary_addresses_are_public():
    assert all(addresses.is_public(ip_address(address)) for address in ("93.184.216.34", "2606:2800:220::1"))


@given(strategies.ip_addresses(v=4) | strategies.ip_addresses(network="10.0.0.0/8"))
def test_an_ipv4_address_is_judged_the_same_inside_an_ipv6_one(address: IPv4Address):
    forms = (f"::ffff:{address}", f"64:ff9b::{address}", 0x2002 << 112 | int(address) << 80)
    assert {addresses.is_public(ip_address(form)) for form in forms} == {addresses.is_public(address)}


@pytest.mark.parametrize(
    ("entry", "covers"),
    [
        *((entry, True) for entry in ("wiki.corp", "WIKI.corp:80", "10.0.0.5", "10.0.0.5:80", "10.0.0.0/24")),
        *(
            (entry, False)
            for entry in ("corp", "wiki.corp:81", "10.0.0.6", "10.0.1.0/24", "fd00::/8", "[::1]:80")
        ),
    ],
)
def test_an_allowance_covers_what_it_names(entry, covers):
    allow = config.Http(allow=[entry]).allow
    assert addresses.is_allowed(allow, "wiki.corp", 80, ip_address("10.0.0.5")) == covers
