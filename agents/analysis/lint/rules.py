"""Which provider enforces which rule, and where that is stated. A rule with no source is not reported."""

from agents.formats.wire.anthropic import FORMAT as ANTHROPIC
from agents.formats.wire.chat import FORMAT as CHAT
from agents.formats.wire.responses import FORMAT as RESPONSES

_OPENAI_TYPES = "https://github.com/openai/openai-python/blob/main/src/openai/types"
_ANTHROPIC_TYPES = "https://github.com/anthropics/anthropic-sdk-python/blob/main/src/anthropic/types"


def _thread(repository: str, number: int) -> str:
    return f"https://github.com/{repository}/issues/{number}"


_PAIRING = {
    CHAT: _thread("aliasrobotics/cai", 111),
    RESPONSES: _thread("openai/openai-agents-python", 1061),
    ANTHROPIC: _thread("anthropics/claude-code", 1237),
}

SOURCES: dict[str, dict[str, str]] = {
    "missing-result": _PAIRING,
    "stray-result": _PAIRING,
    "late-result": {CHAT: _PAIRING[CHAT], ANTHROPIC: _PAIRING[ANTHROPIC]},
    "call-id": {
        CHAT: _thread("vercel/ai", 5171),
        RESPONSES: _thread("decolua/9router", 393),
        ANTHROPIC: "https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ToolResultBlock.html",
    },
    "repeated-id": {ANTHROPIC: _thread("anthropics/claude-code", 20885)},
    "item-id": {RESPONSES: _thread("earendil-works/pi", 1022)},
    "tool-name": {
        CHAT: f"{_OPENAI_TYPES}/shared_params/function_definition.py",
        RESPONSES: f"{_OPENAI_TYPES}/shared_params/function_definition.py",
        ANTHROPIC: "https://platform.claude.com/docs/en/agents-and-tools/tool-use/define-tools",
    },
    "arguments": {
        CHAT: _thread("ggml-org/llama.cpp", 22948),  # Compatible servers parse them again.
        ANTHROPIC: f"{_ANTHROPIC_TYPES}/tool_use_block_param.py",
    },
    "empty-content": {
        CHAT: f"{_OPENAI_TYPES}/chat/chat_completion_assistant_message_param.py",
        ANTHROPIC: _thread("anthropics/claude-code", 23440),
    },
    "role": {
        CHAT: f"{_OPENAI_TYPES}/chat/chat_completion_message_param.py",
        RESPONSES: f"{_OPENAI_TYPES}/responses/easy_input_message_param.py",
        ANTHROPIC: f"{_ANTHROPIC_TYPES}/message_param.py",
    },
    "first-role": {ANTHROPIC: "https://github.com/lobehub/lobehub/pull/5001"},
    "unsigned-thinking": {ANTHROPIC: f"{_ANTHROPIC_TYPES}/thinking_block_param.py"},
    "lone-reasoning": {RESPONSES: _thread("openai/openai-agents-js", 326)},
    "unstored-reasoning": {RESPONSES: f"{_OPENAI_TYPES}/responses/response_reasoning_item_param.py"},
    "broken-text": dict.fromkeys(_PAIRING, "https://www.rfc-editor.org/rfc/rfc7493#section-2.1"),
}
