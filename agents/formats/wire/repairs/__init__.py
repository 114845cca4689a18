"""Making a history one that its provider accepts. Each repair changes the draft and reports what it did."""

from agents.formats.wire.draft import Draft
from agents.formats.wire.repairs import content, identifiers, order, pairing, settings, thinking, tools
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn

# What is wrong with the history itself, in the order in which it is mended. Lint runs these too.
HISTORY = (
    content.mend_text,
    order.name_roles,
    thinking.drop_foreign,
    thinking.drop_unusable,
    content.drop_unsendable_parts,
    content.fill_blanks,
    pairing.pair_calls,
    content.quote_arguments,
    tools.fit_definitions,
    identifiers.fit_names,
    identifiers.fit_ids,
    order.lead_in,
)


def repair(draft: Draft, *, to_send: bool) -> None:
    draft.to_send = to_send
    for mend in HISTORY:
        mend(draft)
    settings.fit_response_format(draft)
    order.answer_summary(draft)
    order.place_system_messages(draft)
    order.alternate(draft)
    if to_send:
        order.end_on_user(draft)
        thinking.sign_gemini_calls(draft)
        thinking.allow_changed_prefix(draft)
        settings.drop_sampling(draft)
        tools.drop_hosted(draft)


def fit_reply(turn: Turn, format_: str) -> Turn:
    """A reply without what only another format can hold."""
    draft = Draft.of(ModelRequest([{**turn, "role": "assistant"}]), format_)
    content.mend_text(draft)
    thinking.drop_foreign(draft)
    thinking.drop_unusable(draft)
    content.drop_unsendable_parts(draft)
    return draft.messages[0][1]
