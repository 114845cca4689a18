"""Crashes, restarts, and several processes on one database."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import pairwise

import pytest

from agents import jsontext
from tests.live.stage import ECHO, Held, calls
from tests.support.server import VENUE, Server, cli, environment, wait_for

TOOLS = ["v/ops/covia/append", "v/test/ops/delay"]


def tally_then_hang():
    """One reply that adds a mark to w/tally, and is then stuck in its other call."""
    both = calls("covia_append", path="w/tally", value=1), calls("test_delay", delay=600_000, operation=ECHO)
    return {"toolCalls": [reply["toolCalls"][0] for reply in both]}


def tally(venue):
    return venue.run("covia/read", path="w/tally").get("value")


@contextmanager
def worker(env):
    with subprocess.Popen([VENUE, "worker"], env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "The worker is running.\n"
            yield process
        finally:
            process.send_signal(signal.SIGCONT)
            process.terminate()


def test_after_a_crash_accepted_work_is_answered_and_no_tool_runs_again(tmp_path, models):
    with Server(tmp_path, env=models.env) as venue:
        bob = models.cast(venue, tally_then_hang(), "recovered", "second answer", tools=TOOLS)
        ann = models.cast(venue, calls("complete_task", result="done"), closing := Held())
        chat, task = bob.start("chat", message="first"), ann.start("request", input="go")
        step = bob.start("step", assistant=calls("test_delay", delay=600_000, operation=ECHO))
        wait_for(lambda: tally(venue))
        closing.reached()
        session = venue.run("agent/history", agentId=bob.name)["sessionId"]
        bob.run("message", message="second", sessionId=session)
        venue.kill()
        closing.release()
        venue.start()

        assert "outcome is unknown" in bob.job(step)["error"]
        assert bob.outcome(chat)["output"]["response"] == "recovered"
        assert ann.outcome(task)["output"]["output"] == "done"
        assert b"[Tasks assigned to you]" not in ann.requests[-1].data
        bob.settled()
        first, _, unknown, _, *rest = bob.said(session)
        assert (first, rest, tally(venue)) == ("first", ["recovered", "second", "second answer"], [1])
        assert "outcome is unknown" in unknown
        assert [len(entry["inferences"]) for entry in bob.timeline()] == [2, 1]
        assert bob.job(chat)["tokens"]["total"] == 10


@pytest.fixture(scope="module")
def servers(tmp_path_factory, models):
    """Two servers that leave their cycles to workers."""
    home, env = tmp_path_factory.mktemp("shared"), {**models.env, "VENUE_TOKEN": "shared"}
    with Server(home, "--no-cycles", env=env) as one, Server(home, "--no-cycles", env=env) as two:
        yield one, two


@pytest.mark.slow
def test_a_killed_workers_cycle_is_taken_over(servers, models):
    one, two = servers
    bob = models.cast(one, tally_then_hang(), "taken over", tools=TOOLS)
    with ThreadPoolExecutor() as pool, ExitStack() as workers:
        chat = pool.submit(bob.through(two).run, "chat", message="go")
        doomed = workers.enter_context(worker(one.env))
        wait_for(lambda: tally(one))
        workers.enter_context(worker(one.env))
        doomed.kill()
        assert (chat.result()["response"], tally(one)) == ("taken over", [1])


@pytest.mark.slow
def test_two_servers_and_two_workers_behave_as_one_venue(servers, models):
    one, two = servers
    with ThreadPoolExecutor(12) as pool, worker(one.env), worker(one.env):
        name = one.agent(llmOperation="v/test/ops/llm")
        chats = [
            pool.submit(servers[n % 2].run, "agent/chat", agentId=name, message=str(n)) for n in range(12)
        ]
        assert [chat.result()["response"] for chat in chats] == [str(n) for n in range(12)]
        cycles = two.run("agent/timeline", agentId=name, limit=100)["entries"]
        assert len(cycles) == 12
        assert all(before["end"] <= after["start"] for before, after in pairwise(cycles))

        for op in ("chat", "query"):
            bob = models.cast(one, held := Held())
            waiting = pool.submit(bob.run, op, message="go")
            held.reached()
            bob.through(two).cancel(two.get("/api/v1/jobs")["items"][0])
            assert "was cancelled" in str(waiting.exception(30))
            assert bob.settled()["status"] == "SLEEPING"
            held.release()


@pytest.mark.slow
def test_a_command_leaves_its_chat_to_the_server_which_has_the_keys(live, models):
    bob = models.cast(live, "from the server")
    asked = jsontext.dumps({"agentId": bob.name, "message": "hi"})
    printed = cli(environment(live.home), "call", "agent/chat", asked, check=True).stdout
    assert jsontext.loads(printed)["response"] == "from the server"


@pytest.mark.slow
def test_with_no_server_a_command_resumes_what_a_stopped_one_left_and_runs_its_own(tmp_path, models):
    with Server(tmp_path, env=models.env) as venue:
        bob = models.cast(venue, tally_then_hang(), "resumed", "answered", tools=TOOLS)
        ref = {"agentId": bob.name, "sessionId": bob.run("message", message="first")["sessionId"]}
        wait_for(lambda: tally(venue))

    def call(op, **given):
        return jsontext.loads(venue.cli("call", op, jsontext.dumps(ref | given), check=True).stdout)

    assert call("agent/message", message="second")["delivered"]
    assert call("agent/chat", message="third")["response"] == "ok"
    said = [message["content"] for message in call("agent/session-read")["messages"]]
    assert said == ["first", "resumed", "second", "answered", "third", "ok"]


@pytest.mark.slow
def test_nothing_that_is_done_with_a_step_runs_its_tool_again(tmp_path):
    def send():
        reply = calls("covia_append", path="w/tally", value=1)["toolCalls"][0] | {"id": "c"}
        body = {"operation": "v/ops/agent/step", "input": ref | {"assistant": {"toolCalls": [reply]}}}
        return venue.post("/api/v1/invoke?wait=true", body, headers={"Idempotency-Key": "once"}).json()

    with Server(tmp_path) as venue:
        name = venue.agent(tools=TOOLS)
        ref = venue.load([{"role": "user", "content": "Count"}], name)
        job = send()
        for url in (f"{venue.page_url(ref)}?job={job['id']}", f"/jobs/{job['id']}/") * 2:
            assert "covia_append" in venue.http.get(url, follow_redirects=True).text
        fork = venue.run("session/fork", **ref, append=job["output"]["turns"])
        assert len(venue.history(venue.load(venue.export(fork), venue.agent(tools=TOOLS)))) == 3
        venue.kill()
        venue.start()
        assert (send(), tally(venue)) == (job, [1])
