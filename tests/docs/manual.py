"""The manual's pages, as their headings, links and fenced blocks."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
RUN = ("sh", "python")


@dataclass(frozen=True)
class Block:
    section: str  # As in a link: "checks.md#saving-one".
    line: int
    language: str
    text: str
    needs: str | None = None
    file: str | None = None

    @property
    def runs(self):
        return self.language in RUN and not (self.needs or self.file)

    def __str__(self):
        return f"{self.section.partition('#')[0]}:{self.line}"


@dataclass
class Page:
    path: Path
    anchors: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    spans: list[str] = field(default_factory=list)  # Inline code.
    blocks: list[Block] = field(default_factory=list)

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()


def read(path):
    page = Page(path)
    tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
    for before, token in pairwise(tokens):
        if before.type == "heading_open":  # As GitHub makes them.
            page.anchors.append(re.sub(r"[^\w -]", "", token.content.lower()).replace(" ", "-"))
        if token.type in ("fence", "code_block"):
            marks = dict(re.findall(r"<!-- (\w+): (.+?) -->", before.content))
            section = f"{path.name}#{page.anchors[-1]}"
            page.blocks.append(Block(section, token.map[0] + 1, token.info, token.content, **marks))
        for child in token.children or ():
            page.links += [child.attrs[key] for key in ("href", "src") if key in child.attrs]
            page.spans += [child.content] if child.type == "code_inline" else []
    return page


PAGES = {
    path: read(path)
    for pattern in ("*.md", "docs/*.md", "examples/*.md")
    for path in sorted(ROOT.glob(pattern))
}
BLOCKS = [block for page in PAGES.values() for block in page.blocks]
