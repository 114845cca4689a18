"""OpenAI Chat Completions, which most other servers speak too."""

FORMAT = "openai-chat"
