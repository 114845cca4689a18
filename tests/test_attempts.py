from types import SimpleNamespace

import pytest

from agents.errors import Busy
from venue import attempts

IMAGE = {"Sec-Fetch-Dest": "image", "Sec-Fetch-Site": "cross-site"}


def status(venue, address, token, path="/api/v1/agents", **headers):
    """Uvicorn takes the address from a proxy on loopback, so each test has one of its own."""
    request = venue.http.build_request("GET", path, headers=headers | {"X-Forwarded-For": address})
    del request.headers["Authorization"]
    if token != "":
        request.headers["Authorization"] = f"Bearer {token}"
    return venue.http.send(request).status_code


@pytest.mark.parametrize(("address", "path"), [("192.0.2.1", "/api/v1/agents"), ("192.0.2.2", "/?token={}")])
def test_guessing_is_stopped_at_that_address_alone_and_its_real_users_carry_on(venue, address, path):
    assert {status(venue, address, n, path.format(n)) for n in range(30)} == {401}
    assert status(venue, address, "more") == status(venue, address, "long" * 10) == 429
    assert status(venue, "192.0.2.3", "more") == 401
    assert status(venue, address, venue.token) == 200


def test_stale_tokens_proxy_keys_and_other_sites_images_shut_no_one_out(venue):
    for n in range(31):
        assert status(venue, "192.0.2.4", "stale") == status(venue, "192.0.2.4", f"vpk_{n}") == 401
        assert status(venue, "192.0.2.4", "", f"/?token={n}", **IMAGE) == 403
    assert status(venue, "192.0.2.4", "one more") == 401


def test_an_address_is_let_in_again_after_a_minute(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(attempts, "time", clock)
    for n in range(30):
        attempts.note_wrong("here", str(n))
    with pytest.raises(Busy, match=r"limits\.sign_in_attempts"):
        attempts.check("here")
    clock.monotonic = lambda: 60
    attempts.check("here")
    attempts.note_wrong("here", "one more")
    attempts.check("here")
