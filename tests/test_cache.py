from agents.cache import Cache


def held(cache, keys):
    return "".join(key for key in keys if cache.get(key))


def test_the_value_used_longest_ago_goes_first():
    cache = Cache(2)
    cache.put("a", 1)
    cache.put("b", 2)
    cache.get("a")
    cache.put("c", 3)
    assert held(cache, "abc") == "ac"


def test_a_replaced_or_forgotten_value_gives_back_its_room():
    cache = Cache(10, size=10)
    for key in "aab":
        cache.put(key, 1, size=5)
    cache.forget("b")
    cache.put("c", 1, size=5)
    assert held(cache, "abc") == "ac"


def test_a_value_larger_than_the_whole_room_stays_alone():
    cache = Cache(10, size=10)
    cache.put("a", 1, size=5)
    cache.put("b", 1, size=50)
    assert held(cache, "ab") == "b"
