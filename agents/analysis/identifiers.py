"""The exact things in a text that a summary can lose: URLs, paths, numbers and identifiers."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"https?://[^\s<>\"'`)\]]+|[A-Za-z0-9_\u00c0-\u052f~./\\@:,+#-]+")
_KINDS = {
    "url": re.compile(r"https?://.+"),
    "number": re.compile(r"\d[\d,.:/+-]*"),
    "path": re.compile(
        r"[~./].*/.+|/\w.*|[A-Za-z]:\\.+|.+/.+/.*|.+/\w*[_.-].*|\w[\w-]+/|[\w-]{2,}\.[a-z][a-z0-9]{1,4}"
    ),
    # With a digit, an underscore or an @, in camelCase, dotted, or a command's flag.
    "identifier": re.compile(r"(?=.*[A-Za-z]).*[\d_@].*|[a-z]+[A-Z]\w*|\w{2,}(\.\w{2,})+|--\w.+"),
}
_LONGEST = 300


def identifiers(text: str) -> Iterator[tuple[str, str]]:
    """Each one once, with its kind."""
    return filter(
        None,
        map(
            _classify,
            dict.fromkeys(t[:_LONGEST] for t in _TOKEN.findall(text) if not t.islower() or not t.isalpha()),
        ),
    )


class Mentions:
    """Answers `(text, kind) in mentions` for what a text still says."""

    def __init__(self, text: str) -> None:
        tokens = {_trimmed(token).casefold() for token in _TOKEN.findall(text)}
        self._tokens = tokens | {piece for token in tokens for piece in re.split(r"[/\\:#,]", token)}
        self._numbers = {_bare(token) for token in (*tokens, *re.findall(r"\d+(?:[,.]\d+)*", text))}

    def __contains__(self, found: tuple[str, str]) -> bool:
        text, kind = found
        return _bare(text) in self._numbers if kind == "number" else text.casefold() in self._tokens


def _classify(token: str) -> tuple[str, str] | None:
    token = _trimmed(token)
    return next(((token, kind) for kind, shape in _KINDS.items() if shape.fullmatch(token)), None)


def _trimmed(token: str) -> str:
    return token.rstrip(".,:;!?-").lstrip(",:#")


def _bare(number: str) -> str:
    return number.replace(",", "")
