from hypothesis import given
from hypothesis import strategies as st

from agents.harness.conversation import Conversation
from agents.harness.identity import Identity
from agents.harness.reply import read_reply, with_spelled_call

IDENTITY = Identity("did:a:g:bob", "did:a", "did:a")
IDS = st.sampled_from("abc")
TURNS = st.lists(
    st.one_of(
        st.sampled_from(["did:a", "did:b"]).map(lambda did: {"role": "user", "content": "hi", "caller": did}),
        IDS.map(lambda id_: {"role": "tool", "id": id_, "name": "t", "content": "r"}),
        st.lists(IDS).map(lambda ids: read_reply({"toolCalls": [{"id": id_, "name": "t"} for id_ in ids]})),
        st.just({"summary": "s", "turns": 0}),
    ),
    max_size=12,
)


@given(TURNS)
def test_every_call_is_followed_by_its_one_result(turns):
    waiting = set()
    for message in Conversation(IDENTITY).add(turns).closed().messages:
        if message["role"] == "tool":
            waiting.remove(message["id"])
        else:
            assert not waiting
            waiting = {call["id"] for call in message.get("toolCalls", ())}
    assert not waiting


@given(TURNS, TURNS)
def test_growing_a_conversation_equals_building_it_whole_and_leaves_the_old_one(first, second):
    start = Conversation(IDENTITY).add(first)
    assert start.add(second) == Conversation(IDENTITY).add(first + second)
    assert start == Conversation(IDENTITY).add(first)


@given(
    st.lists(st.sampled_from(["complete", " ", ":", "{", "}", '"a"', "1", "\n", "[", "\ud83d"])).map("".join)
)
def test_spelled_text_is_kept_and_makes_at_most_one_call_with_an_object(text):
    reply = with_spelled_call(read_reply(text), ["complete"], 0)
    assert reply["content"] == text
    assert [type(call["arguments"]) for call in reply.get("toolCalls", ())] in ([], [dict])
