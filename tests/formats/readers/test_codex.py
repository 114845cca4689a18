import pytest

from tests.formats.readers import logs
from tests.formats.readers.examples import RECORDS
from tests.formats.readers.files import lines, said, session, sessions, usage
from tests.formats.readers.logs import TOKENS, TOLD, codex, codex_count, codex_item, codex_line, item


def test_the_instructions_model_and_effort_are_the_setup():
    (setup,) = session(lines(*codex())).setups.values()
    options = {"openai-responses": {"reasoning": {"effort": "low"}}}
    assert (setup.system, setup.tools) == ("Be brief.", None)
    assert setup.settings == {"model": "gpt", "providerOptions": options}


@pytest.mark.parametrize("replies", [3, 1], ids=["running on", "started again"])
def test_each_reply_has_what_the_totals_grew_by(replies):
    more = [codex_item(item("user", "More")), codex_item(item("assistant", "No.")), codex_count(replies)]
    entries = session(lines(*codex(), *more)).entries
    assert [entry["tokens"] for entry in entries if entry["role"] == "assistant"] == [TOKENS] * 3


def test_a_rollback_leaves_a_branch():
    main, branch = sessions(lines(*RECORDS["busy codex"]))
    assert "user: Abandoned" not in said(main)
    assert (said(branch), branch.parent, branch.branch_at) == (["user: Abandoned"], "s", 4)


def test_an_encrypted_compaction_is_unreadable_and_followed_by_what_it_added():
    main, _ = sessions(lines(*RECORDS["busy codex"]))
    assert said(main) == [*TOLD, "summary:", "system: Rules.", "user: And later?"]
    assert (main.entries[4]["unreadable"], main.entries[4]["kept"]) == (True, [0])


@pytest.mark.parametrize("history", [None, [item("user", "Tides?"), item("user", "Gist.")]])
def test_a_summary_is_apart_from_the_reply_before_it_and_keeps_the_users_messages(history):
    summary = [codex_item(item("assistant", "Gist.")), codex_count(3)]
    read = session(
        lines(*codex(), *summary, codex_line("compacted", message="Gist.", replacement_history=history))
    )
    assert said(read) == [*TOLD, "assistant: Gist.", "summary: Gist."]
    assert (read.entries[5]["kept"], usage(read)["total"]) == ([0], 3150)


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Process exited with code 2\nOutput:\n", True),
        ("Exit code: 0\nOutput:\nExit code: 1", False),
        ('{"output":"no","metadata":{"exit_code":1}}', True),
    ],
)
def test_a_command_that_failed_is_an_error(output, failed):
    rollout = codex()
    rollout[8]["payload"]["output"] = output
    result = session(lines(*rollout)).entries[2]
    assert (result["content"], result.get("isError", False)) == (output, failed)


def test_injected_context_is_no_title_and_private_fields_stay_out_of_requests():
    private = {"internal_chat_message_metadata_passthrough": {"turn_id": "t"}}
    context = codex_item(item("user", "<environment_context>/app</environment_context>") | private)
    read = session(lines(*codex()[:2], context, *codex()[2:]))
    assert (read.title, read.entries[0]["source"]) == ("Tides?", "harness")
    assert (read.entries[0]["raw"]["log"], read.entries[0]["ts"]) == (private, logs.MILLISECONDS)
    assert "openai-responses" not in read.entries[0]["raw"]
