import asyncio

import pytest

from agents.store.threads import db


def test_running_out_of_rows_fails_the_caller_and_does_not_leave_it_waiting():
    with pytest.raises(RuntimeError, match="ran out"):
        asyncio.run(asyncio.wait_for(db(next, iter(())), 10))
