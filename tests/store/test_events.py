"""Events that another process writes, as this one hears them."""

import asyncio
import threading

import pytest
from django.db import connection, transaction

from agents.models.events import Event
from agents.store import events
from agents.store.threads import db
from tests.support import postgres

pytestmark = pytest.mark.django_db(transaction=True)
on_postgres = pytest.mark.skipif(not postgres.CLUSTER, reason="needs make test-postgres")


def from_elsewhere(data):
    event = Event.objects.create(process="other", topic="news", data=data)
    if postgres.CLUSTER:
        connection.cursor().execute("SELECT pg_notify('venue_events', %s)", [f"other {event.pk}"])


def relaying(scenario):
    async def whole():
        with events.listening("news") as heard:

            async def hears(wanted):
                async with asyncio.timeout(20):
                    return [data async for data in until(wanted)]

            async def until(wanted):
                while (data := (await heard.get())[1]) != wanted:
                    yield data

            relay = asyncio.create_task(events.relay())
            await db(from_elsewhere, "ready")
            await hears("ready")
            await scenario(hears)
            relay.cancel()

    asyncio.run(whole())
    for thread in threading.enumerate():
        if thread.name == "events":
            thread.join()


def test_only_what_commits_is_heard_and_old_events_are_swept():
    def undone():
        with transaction.atomic():
            from_elsewhere("undone")
            events.publish("news", "undone here")
            transaction.set_rollback(True)

    async def scenario(hears):
        await db(undone)
        await db(events.publish, "news", "own")
        await db(from_elsewhere, long := "x" * 20_000)
        assert [data for data in await hears(long) if data != "ready"] == ["own"]

    Event.objects.create(process="other", topic="news", data="old", created=0)
    relaying(scenario)
    assert not Event.objects.filter(created=0).exists()


@on_postgres
def test_an_earlier_id_that_commits_later_is_heard():
    written, may_commit = threading.Event(), threading.Event()

    def slow():
        with transaction.atomic():
            from_elsewhere("slow")
            written.set()
            may_commit.wait(20)

    async def scenario(hears):
        held = asyncio.create_task(db(slow))
        await asyncio.to_thread(written.wait)
        await db(from_elsewhere, "quick")
        assert "slow" not in await hears("quick")
        may_commit.set()
        await asyncio.gather(held, hears("slow"))

    relaying(scenario)


@on_postgres
def test_what_was_sent_while_the_connection_was_down_is_heard():
    def cut_and_send():
        mine = "datname = current_database() AND query LIKE 'LISTEN%%'"
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {mine}", [])
            assert cursor.fetchall() == [(True,)]
        from_elsewhere("missed")

    async def scenario(hears):
        await db(cut_and_send)
        await hears("missed")

    relaying(scenario)
