"""OpenAI Responses: a flat list of items, several of which make one turn."""

FORMAT = "openai-responses"
