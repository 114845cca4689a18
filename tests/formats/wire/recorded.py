"""One request in each format that uses most of what the format has."""

IMAGE = "data:image/png;base64,aGk="
SCHEMA = {"type": "object", "properties": {"to": {"type": "string"}}}

CHAT = {
    "model": "any",
    "messages": [
        {"role": "system", "content": "Be brief."},
        {
            "role": "user",
            "name": "clerk",
            "content": [
                {"type": "image_url", "image_url": {"url": IMAGE, "detail": "low"}},
                {"type": "text", "text": "Fare?"},
                {"type": "input_audio", "input_audio": {"data": "aGk=", "format": "wav"}},
            ],
        },
        {
            "role": "assistant",
            "content": None,
            "reasoning_content": "Look it up.",
            "tool_calls": [
                {
                    "id": "c1",
                    "type": "function",
                    "function": {"name": "fare", "arguments": '{"to": "Oban"}'},
                    "extra_content": {"google": {"thought_signature": "Z2Vt"}},
                },
                {
                    "id": "c2",
                    "type": "function",
                    "function": {"name": "fare", "arguments": '{\n "to":"Mull"}'},
                },
                {"id": "c3", "type": "custom", "custom": {"name": "sql", "input": "select 1"}},
            ],
        },
        {"role": "tool", "tool_call_id": "c1", "content": '{"pounds": 31}'},
        {"role": "tool", "tool_call_id": "c2", "content": "9"},
        {"role": "tool", "tool_call_id": "c3", "content": ""},
        {"role": "developer", "content": "Round up."},
        {"role": "assistant", "content": "31 and 9."},
    ],
    "tools": [
        {"type": "function", "function": {"name": "fare", "parameters": SCHEMA, "strict": True}},
        {"type": "custom", "custom": {"name": "sql"}},
    ],
    "max_tokens": 50,
    "temperature": 0,
    "seed": 7,
}

RESPONSES = {
    "model": "any",
    "instructions": "Be brief.",
    "input": [
        {"role": "developer", "content": "Round up."},
        {
            "role": "user",
            "content": [
                {"type": "input_text", "text": "Fare?"},
                {"type": "input_image", "image_url": IMAGE, "detail": "low"},
            ],
        },
        {"type": "reasoning", "id": "rs_a", "summary": [], "encrypted_content": "ZW5j"},
        {
            "type": "function_call",
            "id": "fc_a",
            "call_id": "c1",
            "name": "fare",
            "arguments": '{"to":"Oban"}',
        },
        {"type": "custom_tool_call", "call_id": "c2", "name": "sql", "input": "select 1"},
        {"type": "local_shell_call", "id": "lsh_a", "call_id": "c3", "action": {"command": ["ls"]}},
        {"type": "function_call_output", "call_id": "c1", "output": "31"},
        {"type": "custom_tool_call_output", "call_id": "c2", "output": "1"},
        {"type": "local_shell_call_output", "call_id": "c3", "output": "a.txt"},
        {"type": "reasoning", "id": "rs_b", "summary": [{"type": "summary_text", "text": "Check."}]},
        {"type": "web_search_call", "id": "ws_a", "status": "completed"},
        {
            "type": "message",
            "id": "msg_a",
            "role": "assistant",
            "status": "completed",
            "phase": "final_answer",
            "content": [{"type": "output_text", "text": "31.", "annotations": []}],
        },
    ],
    "tools": [
        {"type": "function", "name": "fare", "parameters": SCHEMA, "strict": True},
        {"type": "web_search"},
    ],
    "max_output_tokens": 50,
    "reasoning": {"effort": "low"},
}

THINKING = [
    {"type": "thinking", "thinking": "First.", "signature": "c2lnQQ=="},
    {"type": "redacted_thinking", "data": "b3BhcXVl"},
    {"type": "thinking", "thinking": "Second.", "signature": "c2lnQg=="},
]
PICTURE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGk="}}

ANTHROPIC = {
    "model": "any",
    "system": "Be brief.",
    "messages": [
        {
            "role": "user",
            "content": [PICTURE, {"type": "text", "text": "Fare?"}, {"type": "text", "text": "Now."}],
        },
        {
            "role": "assistant",
            "content": [
                *THINKING,
                {"type": "tool_use", "id": "c1", "name": "fare", "input": {"to": "Oban"}},
                {"type": "text", "text": "And Mull."},
                {"type": "tool_use", "id": "c2", "name": "fare", "input": {"to": "Mull"}},
            ],
        },
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "c1",
                    "content": [{"type": "text", "text": "31"}, PICTURE],
                },
                {"type": "tool_result", "tool_use_id": "c2", "content": "no ferry", "is_error": True},
                {"type": "text", "text": "Search too."},
            ],
        },
        {
            "role": "assistant",
            "content": [
                {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "Mull"}},
                {"type": "web_search_tool_result", "tool_use_id": "s1", "content": []},
                {"type": "text", "text": "It is "},
                {"type": "text", "text": "31.", "citations": [{"type": "web_search_result_location"}]},
            ],
        },
    ],
    "tools": [
        {"name": "fare", "input_schema": SCHEMA},
        {"type": "web_search_20250305", "name": "web_search"},
    ],
    "max_tokens": 50,
    "thinking": {"type": "adaptive"},
}

REQUESTS = {"openai-chat": CHAT, "openai-responses": RESPONSES, "anthropic": ANTHROPIC}
