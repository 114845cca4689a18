from tests.support.server import wait_for


def test_a_recorded_call_is_shown_and_compared_as_it_was_sent(proxy, provider, program):
    history = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    tool = {"name": "fare", "description": "Look up a fare.", "parameters": {"type": "object"}}
    program.post(history, tools=[{"type": "function", "function": tool}], seed=1)
    history += [{"role": "assistant", "content": "ok"}, {"role": "user", "content": "More"}]
    tool["description"] = "Look up a price."
    program.post(history, tools=[{"type": "function", "function": tool}], seed=2)

    def listed():
        return [s for s in proxy.run("session/list", agentId=program.name)["sessions"] if s["size"] == 4]

    ref = {key: wait_for(listed)[0][key] for key in ("agentId", "sessionId")}
    shown = proxy.run("session/prompt", **ref)
    assert (shown["source"], shown["format"]) == ("sent", "openai-chat")
    assert [message["text"] for message in shown["messages"]] == ["Be brief.", "Hi", "ok", "More"]

    diff = proxy.run("session/diff", **ref)
    changes = {
        each["name"]: [piece["text"] for piece in each["words"] if piece["op"] != "same"]
        for each in diff["differences"]
    }
    assert diff["source"] == "sent"
    assert changes == {"fare": ["fare", "price"], "seed": ["1", "2"], "assistant": ["ok"], "user": ["More"]}

    page = proxy.page_url(ref)
    assert "as sent" in proxy.http.get(f"{page}?panel=prompt").text
    assert "Look up a price." in proxy.http.get(f"{page}turns/3/prompt/").text
    assert proxy.http.get(f"{page}turns/3/request/").content == provider.requests[-1].data
