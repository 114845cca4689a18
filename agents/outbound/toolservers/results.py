"""MCP's tools and results in Venue's own shapes."""

import mcp_types as mcp

from agents import jsontext
from agents.harness.turns import Part, ToolDefinition
from agents.harness.world import Answer


def definition_of(tool: mcp.Tool) -> ToolDefinition:
    return {"name": tool.name, "description": tool.description or "", "parameters": tool.input_schema}


def answer_from(result: mcp.CallToolResult) -> Answer:
    blocks = [_read(block) for block in result.content]
    text = "\n".join(block for block in blocks if isinstance(block, str))
    parts = [block for block in blocks if not isinstance(block, str)]
    structured = result.structured_content
    if result.is_error:
        reason = text or ("the tool failed" if structured is None else jsontext.as_text(structured))
        return Answer(reason if reason.startswith("Error:") else f"Error: {reason}", parts=parts)
    # The Python SDK wraps a function's plain text as {"result": text}.
    return Answer(text if structured in (None, {"result": text}) else structured, parts=parts)


def _read(block: mcp.ContentBlock) -> str | Part:
    match block:
        case mcp.TextContent(text=text) | mcp.EmbeddedResource(resource=mcp.TextResourceContents(text=text)):
            return text
        case mcp.ImageContent() | mcp.AudioContent():
            return _media(block.mime_type, block.data)
        case mcp.EmbeddedResource(resource=mcp.BlobResourceContents() as blob):
            return _media(blob.mime_type or "application/octet-stream", blob.blob)
    return block.model_dump_json(by_alias=True, exclude_none=True)  # A link to a resource.


def _media(media_type: str, data: str) -> Part:
    return {
        "type": "image" if media_type.startswith("image/") else "file",
        "mediaType": media_type,
        "data": data,
    }
