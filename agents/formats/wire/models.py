"""What a model's name says about the server behind it. Patterns match the name in lower case."""

import re

OPENAI = re.compile(r"(^|/|ft:)(gpt-(?!oss)|chatgpt|codex|o\d)")
CLAUDE = re.compile(r"claude|^$")
# These refuse thinking once anything before it has changed.
BINDING_CLAUDE = re.compile(r"claude-((fable|mythos)-5-[1-9]\b|[a-z]+-5-[5-9]\b|[a-z]+-[6-9]\b)")
GEMINI = re.compile(r"gemini")
SIGNING_GEMINI = re.compile(r"gemini-([3-9]|\d\d|(flash|pro)(-lite)?-latest)")
MISTRAL = re.compile(r"(mi[sx]|minis|magis|devs|codes|pix)tral")
# Chat templates that raise an error on a later system message, or when roles do not alternate.
STRICT_TEMPLATE = re.compile(rf"qwen|gemma|{MISTRAL.pattern}")
