import pytest

from tests.support.server import Server


@pytest.mark.slow
def test_a_page_hears_of_new_turns_and_does_not_hold_up_the_server_as_it_stops(tmp_path):
    with Server(tmp_path) as server:
        agent = server.agent(llmOperation="v/test/ops/llm")
        with server.http.stream("GET", f"/agents/{agent}/events/") as stream:
            names = (line for line in stream.iter_lines() if line.startswith("event: "))
            assert next(names) == "event: connected"
            server.run("agent/chat", agentId=agent, message="Hello")
            server.process.terminate()
            assert set(names) == {"event: session", "event: status"}
        server.process.wait(30)
    assert "graceful shutdown exceeded" not in server.log.read_text()
