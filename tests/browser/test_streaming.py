import threading

import pytest
from playwright.sync_api import expect

from agents.formats.wire import CODECS
from tests.live.stage import Models
from tests.support.provider import Raw
from tests.support.server import Server


@pytest.mark.slow
def test_a_reply_shows_while_the_model_is_still_writing_it(tmp_path, visit):
    seen, opened = threading.Event(), threading.Event()
    events = CODECS["anthropic"].write_stream(
        {"role": "assistant", "content": "The ferry is at <b>nine"}, "m"
    )
    pause = next(at for at, event in enumerate(events) if b"content_block_stop" in event)

    def slowly():
        opened.wait(30)
        yield from events[:pause]
        seen.wait(30)
        yield from events[pause:]

    with Models() as models, Server(tmp_path, env=models.env) as venue:
        bob = models.cast(venue, "Hello.", Raw(slowly()), format="anthropic")
        session = bob.run("chat", message="Hi")["sessionId"]
        page = visit(venue, venue.page_url({"agentId": bob.name, "sessionId": session}))
        job = bob.start("chat", message="When?", sessionId=session)
        expect(page.get_by_text("When?").first).to_be_visible()  # So the page is listening.
        opened.set()
        expect(page.get_by_text("The ferry is at <b>nine").first).to_be_visible()
        assert bob.said(session) == ["Hi", "Hello.", "When?"]
        seen.set()
        assert bob.outcome(job)["output"]["response"] == "The ferry is at <b>nine"
        page.close()
