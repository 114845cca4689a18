import re

import httpx2
import pytest

from tests.support import postgres
from tests.support.server import Server


def metrics(client):
    lines = client.http.get("/api/v1/metrics").raise_for_status().text.splitlines()
    samples = [
        re.fullmatch(r'(\w+(?:\{(?:\w+="[^"]*",?)+\})?) (\S+)', line) for line in lines if line[0] != "#"
    ]
    return {sample[1]: float(sample[2]) for sample in samples}


def test_health_needs_a_token_and_names_the_database(venue):
    assert venue.get("/api/v1/health")["database"] == ("postgresql" if postgres.CLUSTER else "sqlite")
    assert httpx2.get(f"{venue.url}/api/v1/health", trust_env=False).status_code == 401


@pytest.mark.slow
def test_metrics_count_what_happened_for_those_granted_them(tmp_path):
    with Server(tmp_path, toml="[users.scraper]\nmetrics = true") as venue:
        venue.run("agent/suspend", agentId=(agent := venue.agent()))
        venue.run("agent/message", agentId=agent, message="later")
        venue.http.get("/made-up")
        venue.http.get("/proxy/unknown/openai/models")
        read = metrics(venue.user("scraper"))
        assert venue.user().http.get("/api/v1/metrics").status_code == 403
    counts = ('venue_agents{status="SUSPENDED"}', "venue_sessions", "venue_work_queued", "venue_processes")
    assert [read[name] for name in counts] == [1, 1, 1, 1]
    assert read['venue_responses_total{door="pages",status="404"}'] == 1
    assert read['venue_responses_total{door="proxy",status="401"}'] == 1
    assert read['venue_response_seconds_bucket{door="api",le="+Inf"}'] == 4
    assert read['venue_response_seconds_count{door="api"}'] == 4
