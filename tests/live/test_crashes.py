"""The server is killed at seeded points under load. VENUE_SOAK=1 kills it 200 times."""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx2

from agents.store.imports.spool import BATCH_ENTRIES
from tests.live.stage import ECHO, GOALTREE, calls
from tests.support.provider import OPERATIONS, Provider
from tests.support.server import Refusal, Server, wait_for

# A cycle that is cut five times is given up, so the venue comes to rest before that.
ROUNDS, KILLS = (50, 4) if os.environ.get("VENUE_SOAK") else (1, 2)


def counting_model(body):
    """Adds the user's words to a tally, so a message that is acted on twice shows there twice."""
    last = next(message for message in reversed(body["messages"]) if message["role"] in ("user", "tool"))
    if not (words := last["content"].partition("count ")[2].split()) or last["role"] == "tool":
        return "counted"
    both = (
        calls("covia_append", path=f"w/{body['model']}", value=words[0]),
        calls("test_delay", delay=20, operation=ECHO),
    )
    return {"toolCalls": [reply["toolCalls"][0] for reply in both]}


def everything(venue, ref):
    entries, start = [], 0
    while start is not None:
        page = venue.run("agent/history", **ref, start=start, limit=100)
        entries, start = entries + page["entries"], page.get("next")
    return entries


class Load:
    """Clients that write until the server dies, and remember what it acknowledged."""

    def __init__(self, venue, name):
        self.venue, self.name, self.numbers = venue, name, count()
        self.acknowledged = threading.Semaphore(0)
        self.said, self.summaries, self.forks, self.files = [], [], [], {}
        self.talks = []
        for harness in ({}, {"operation": GOALTREE}):
            tools = ["v/ops/covia/append", "v/test/ops/delay"]
            agent = venue.agent(llmOperation=OPERATIONS["openai-chat"], model=name, tools=tools, **harness)
            self.talks += [venue.load([{"role": "user", "content": f"hello {n}"}], agent) for n in range(2)]

    def run_until_killed(self, rng):
        jobs = (self.talk, self.talk, self.compact_or_fork, self.import_file)
        with ThreadPoolExecutor(len(jobs)) as pool:
            clients = [pool.submit(self._repeat, job, random.Random(rng.random())) for job in jobs]
            try:
                for _ in range(rng.choice((0, 1, 1, 2, 4))):  # With none, it dies while it recovers.
                    assert self.acknowledged.acquire(timeout=60), "no chat was answered"
                time.sleep(rng.uniform(0, 0.25))
            finally:
                self.venue.kill()
            for client in clients:
                client.result()
        self.acknowledged = threading.Semaphore(0)

    def _repeat(self, job, rng):
        with suppress(httpx2.TransportError):
            while True:
                job(rng, f"{self.name}-{next(self.numbers)}")
                time.sleep(rng.uniform(0, 0.03 if job == self.talk else 0.3))

    def talk(self, rng, word):
        ref, op = rng.choice(self.talks), rng.choice(("chat", "chat", "message"))
        self.venue.run(f"agent/{op}", **ref, message=f"count {word}")
        self.said.append((ref, f"count {word}"))
        if op == "chat":
            self.acknowledged.release()

    def compact_or_fork(self, rng, word):
        ref = rng.choice(self.talks)
        if rng.random() < 0.4:
            self.forks.append((ref, self.venue.run("session/fork", **ref, title=word)))
            return
        try:
            if self.venue.run("session/compact", **ref, summary=word, keep=rng.choice((0, 2)))["compacted"]:
                self.summaries.append((ref, word))
        except Refusal as refusal:
            assert refusal.status == 409

    def import_file(self, rng, word):
        """The long ones take several transactions."""
        size = BATCH_ENTRIES + 2 if rng.random() < 0.1 else 6
        messages = [{"role": ("user", "assistant")[n % 2], "content": f"{word} {n}"} for n in range(size)]
        self.files[word] = (messages, None)
        self.files[word] = (messages, self.venue.load(messages, f"{self.name}-files"))

    def check(self):
        """Returns counts of what it found."""
        venue = self.venue
        for agent in {ref["agentId"] for ref in self.talks}:
            wait_for(lambda agent=agent: venue.run("agent/info", agentId=agent)["status"] == "SLEEPING", 90)
        tally = Counter(venue.run("covia/read", path=f"w/{self.name}").get("value", []))
        assert [word for word, runs in tally.items() if runs > 1] == []
        found = Counter(tools=len(tally), said=len(self.said), summaries=len(self.summaries))
        for ref in self.talks:
            entries = everything(venue, ref)
            found["cut calls"] += self._check_talk(ref, entries, tally)
            for fork in (fork for source, fork in self.forks if source == ref):
                copied = everything(venue, fork)
                assert copied
                assert copied == entries[: len(copied)]
            venue.run("agent/compact-session", **ref, summary="A busy session would refuse this.")
        assert tally == Counter(), "a tool ran for a reply that was not stored"
        self._check_files()
        return found + Counter(forks=len(self.forks), imports=len(self.files))

    def _check_talk(self, ref, entries, tally):
        turns = [entry for entry in entries if "role" in entry]
        asked = Counter(turn["content"] for turn in turns if turn["role"] == "user")
        assert set(asked.values()) == {1}
        assert {words for to, words in self.said if to == ref} <= asked.keys()
        assert len(turns) == 1 or turns[-1].get("content") == "counted"

        made = [call for turn in turns for call in turn.get("toolCalls", ())]
        results = [turn for turn in turns if turn["role"] == "tool"]
        assert [call["id"] for call in made] == [result["id"] for result in results]
        for call, result in zip(made, results, strict=True):
            ran = tally.pop(call["arguments"].get("value"), call["name"] == "test_delay")
            assert "outcome is unknown" in result["content"] if "isError" in result else ran

        records = [(index, entry) for index, entry in enumerate(entries) if "summary" in entry]
        assert [record["turns"] for _, record in records] == [at - n for n, (at, _) in enumerate(records)]
        summaries = [record["summary"] for _, record in records]
        assert all(summaries.count(word) == 1 for to, word in self.summaries if to == ref)
        prompt = self.venue.run("agent/context", **ref)["messages"]
        shown = [each["content"] for each in prompt if str(each.get("content")).startswith("[Compacted")]
        assert shown == [
            f"[Compacted: {last['turns'] - len(last.get('kept', ()))} turns] {last['summary']}"
            for _, last in records[-1:]
        ]
        return sum("isError" in result for result in results)

    def _check_files(self):
        """An import that was cut shows whole or not at all, and running it again completes it."""
        agent = f"{self.name}-files"
        with suppress(Refusal):  # The agent comes with its first session.
            for listed in self.venue.run("agent/sessions", agentId=agent, limit=100)["sessions"]:
                assert listed["turnCount"] == len(self.files[listed["title"].split()[0]][0])
        for messages, ref in self.files.values():
            stored = everything(self.venue, ref or self.venue.load(messages, agent))
            assert [turn["content"] for turn in stored] == [message["content"] for message in messages]
        if self.files:
            assert self.venue.run("agent/sessions", agentId=agent)["total"] == len(self.files)


def test_a_server_killed_under_load_loses_nothing_repeats_nothing_and_leaves_nothing_busy(tmp_path):
    found, jobs_seen = Counter(), 0
    with Provider(counting_model) as model, Server(tmp_path, env=model.env) as venue:
        for seed in range(ROUNDS):
            rng, load = random.Random(seed), Load(venue, f"round{seed}")
            for _ in range(KILLS):
                load.run_until_killed(rng)
                assert "Traceback" not in venue.log.read_text()
                venue.port = 0
                venue.start()
            found += load.check() + Counter(kills=KILLS)
            jobs = venue.get("/api/v1/jobs", limit=100)
            for job in jobs["items"][: jobs["total"] - jobs_seen]:
                assert venue.get(f"/api/v1/jobs/{job}")["status"] in ("COMPLETE", "FAILED")
            jobs_seen = jobs["total"]
            model.requests.clear()
            print(dict(found), flush=True)
    assert found["tools"]
