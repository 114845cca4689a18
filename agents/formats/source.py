"""A file as JSON records: one document, or one value on each line."""

import codecs
import io
import json
import re
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import accumulate, islice
from typing import Any, BinaryIO

from agents import jsontext
from agents.errors import Refused
from agents.formats import nesting
from agents.formats.wire.fields import as_list

_OPENING_LINES = 200  # A program may print this much before its log begins.
_OPENING_CHARACTERS = 1_000_000
_POSITION = re.compile(r" at line \d+, column \d+")
_NEXT_DOCUMENT = re.compile(r"(?<=\n[}\]])(?=\s*\n[{\[])")

_Document = tuple[int, str, Any]  # Its first line, its text if others follow it, and its value.

# NUL is legal nowhere in JSON, so undecodable bytes spoil their own line and no other.
codecs.register_error("venue.nul", lambda error: ("\0", error.end))


class Source:
    """The records can be read any number of times. A log is never held in memory."""

    def __init__(self, stream: BinaryIO) -> None:
        self.line = 0  # Of the record last yielded.
        self.characters = 0  # Read so far.
        self.bad_lines: deque[tuple[int, str, str]] = deque()  # Number, cause and text, until reported.
        self.cut_off: int | None = None  # A last line that is still being written.
        self._stream = stream
        self._text = ""
        stream.seek(0)
        self._encoding = json.detect_encoding(stream.read(4))
        self._documents = self._read_documents()

    def records(self) -> Iterator[Any]:
        """Every record, noting the lines that are not JSON."""
        if self._documents is not None:
            yield from self._each_document()
            return
        for text in self._lines():
            self._text = text
            self.characters += len(text)
            try:
                yield nesting.parse(text)
            except jsontext.BadJson as error:
                if text.endswith("\n") or error.line is None:
                    self.set_aside(_POSITION.sub("", _cause(text, error)))
                else:
                    self.cut_off = self.line

    def preview(self, containing: re.Pattern[str] | None = None) -> Iterator[Any]:
        """The records, for a look ahead that notes nothing. Lines without `containing` may be left out."""
        if self._documents is not None:
            yield from self._each_document()
            return
        for text in self._lines():
            if containing is None or containing.search(text):
                try:
                    yield nesting.parse(text)
                except jsontext.BadJson:
                    continue

    def spread(self) -> None:
        """Read a document that is a list as the log that it was made of, an item to a line."""
        if self._documents:
            items = (item for _, _, value in self._documents for item in as_list(value))
            self._documents = [(line, jsontext.dumps(item), item) for line, item in enumerate(items, 1)]

    def set_aside(self, cause: str) -> None:
        """Report the current line as unusable, and keep its text."""
        self.bad_lines.append((self.line, cause, jsontext.printable(self._text.strip())))

    def _each_document(self) -> Iterator[Any]:
        for line, text, value in self._documents or ():
            self.line, self._text = line, text
            yield value

    def _read_documents(self) -> list[_Document] | None:
        """The whole file's values, or None if it is a log."""
        lines = self._lines()
        if (first := next(lines, None)) is None:
            raise Refused("the file is empty")
        first_line, whole = self.line, list[bool]()
        for text in islice(lines, _OPENING_LINES):
            # No document has two whole values running, since a comma would come between them.
            whole += [_is_record(text)] if whole else [_is_record(first), _is_record(text)]
            if whole[0] or all(whole[-2:]):
                return None
        lines.close()
        self.line = first_line
        with self._decoded() as file:
            # What does not open like JSON is read only far enough to say so.
            text = file.read(-1 if first.lstrip().startswith(("{", "[")) else _OPENING_CHARACTERS)
        try:
            return [(self.line, "", nesting.parse(text))]
        except jsontext.BadJson as error:
            if error.line == self.line and any(whole[1:4]):  # A short log whose first line is bad.
                return None
            if documents := _split_documents(text):
                return documents
            raise Refused(_cause(text, error, self.line)) from None

    def _lines(self) -> Generator[str, None, None]:
        with self._decoded() as file:
            for number, text in enumerate(file, 1):
                if not text.isspace():
                    self.line = number
                    # Files that were joined end to end keep their byte-order marks.
                    yield text.removeprefix("\ufeff")

    @contextmanager
    def _decoded(self) -> Iterator[io.TextIOWrapper]:
        self._stream.seek(0)
        file = io.TextIOWrapper(self._stream, self._encoding, errors="venue.nul")
        try:
            yield file
        finally:
            if not self._stream.closed:
                file.detach()  # Or it would close the caller's stream.


def _is_record(text: str) -> bool:
    try:
        return isinstance(nesting.parse(text), dict | list)
    except jsontext.BadJson:
        return False


def _split_documents(text: str) -> list[_Document]:
    """Indented documents one after another, as `jq` prints a log."""
    pieces = _NEXT_DOCUMENT.split(text)
    lines = accumulate((piece.count("\n") for piece in pieces), initial=1)
    try:
        return [(line, piece, nesting.parse(piece)) for line, piece in zip(lines, pieces, strict=False)]
    except jsontext.BadJson:
        return []


def _cause(text: str, error: jsontext.BadJson, first_line: int | None = None) -> str:
    if (position := text.find("\0")) >= 0:
        where = "" if first_line is None else f" at line {text.count(chr(10), 0, position) + 1}"
        return f"bytes that are not UTF-8 or UTF-16 text{where}"
    if text.lstrip().startswith("```"):
        return f"{error}. Delete the Markdown fence"
    if error.line is None and first_line is not None:
        return f"{error}, in the document that starts at line {first_line}"
    return str(error)
