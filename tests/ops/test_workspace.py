from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import Refusal


def test_values_are_written_listed_and_deleted_in_a_tree(venue):
    assert venue.run("covia/write", path="w/tree/a/b", value=None) == {"existed": False}
    assert venue.run("covia/read", path="/w/tree/a/b") == {"exists": True, "value": None}
    assert venue.get("/api/v1/values/read", path="w/tree")["value"] == {"a": {"b": None}}
    listed = venue.get("/api/v1/values/list", path="w/tree")
    assert listed == {"exists": True, "type": "Map", "count": 1, "keys": ["a"], "offset": 0}
    assert [venue.run("covia/delete", path="w/tree/a")["deleted"] for _ in range(2)] == [True, False]
    assert venue.run("covia/read", path="w/tree/a/b") == {"exists": False}


def test_appends_at_the_same_time_all_arrive(venue):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: venue.run("covia/append", path="w/log", value=n), range(24)))
    assert sorted(venue.run("covia/read", path="w/log")["value"]) == list(range(24))


@pytest.mark.parametrize("path", ["g/bob", "w/a/../b", "", "notes"])
def test_paths_outside_the_workspace_are_refused(venue, path):
    with pytest.raises(Refusal, match="path"):
        venue.run("covia/write", path=path, value=1)
