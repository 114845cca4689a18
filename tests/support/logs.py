"""Small transcripts, as their programs write them."""

import json
import secrets


def user(text):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


def called(call_id, name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]}


def result(call_id, text):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def claude_code(*texts, session=None):
    """A log in which the user and the assistant say these in turn."""
    session, rows = session or secrets.token_hex(8), []
    for number, text in enumerate(texts):
        role = "assistant" if number % 2 else "user"
        message = {"role": role, "content": text}
        if number % 2:
            message = {"id": f"m{number}", "role": role, "content": [{"type": "text", "text": text}]}
        chain = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None}
        rows.append({"type": role, "sessionId": session, **chain, "message": message})
    return lines(rows)


def texts(entries):
    return [entry.get("content", entry.get("summary")) for entry in entries]
