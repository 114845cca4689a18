from agents.harness.world import now_ms
from agents.models.proxy import Held
from agents.store import held, proxy_keys, sessions


def test_a_held_call_lapses_only_once_no_client_has_waited_for_a_while(agent):
    _, key = proxy_keys.create(agent)
    call = held.put(
        key, session=sessions.create(agent), on="request", reason=held.BREAKPOINT, digest=1, sent=1
    )

    def time_passes():
        Held.objects.update(expires=now_ms() - 1)

    time_passes()
    assert (held.lapse(call), list(held.waiting())) == (False, [])  # As when its process was killed.
    held.check(call.id)
    held.leave(call, answered=False)
    assert (held.lapse(call), list(held.waiting())) == (False, [call])
    time_passes()
    assert held.join(key, 1, attended=True) is None
    assert (held.lapse(call), Held.objects.count()) == (True, 0)
