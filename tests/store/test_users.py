import pytest

from agents import config
from agents.errors import Refused
from agents.store import users


@pytest.mark.parametrize("name", ["", "Bob", "a:g:b", "a/b", "a b", "x" * 65, "bob\n", "\udcff", "owner"])
def test_a_name_that_could_pass_for_another_is_refused(db, name):
    for action in (users.add, users.revoke):
        with pytest.raises(Refused):
            action(name)


def test_the_owners_token_is_made_once_and_again_if_its_file_is_empty(tmp_path, monkeypatch):
    monkeypatch.delenv("VENUE_TOKEN", raising=False)
    monkeypatch.setattr(config, "home", lambda: tmp_path)
    read = users.owner_token.__wrapped__
    first = read()
    assert (read(), (tmp_path / "token").stat().st_mode & 0o077) == (first, 0)
    (tmp_path / "token").write_text("")
    assert read() not in ("", first)
