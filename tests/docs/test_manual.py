"""What can be checked of the manual without a server. `make test-docs` runs its examples."""

import ast
import io
import re
import subprocess
from urllib.parse import urlsplit

import pytest
from django.core.management import get_commands

from agents import config, jsontext, ops
from agents.analysis.checks import yamltext
from agents.analysis.checks.shape import read_check
from agents.formats import reading
from agents.harness.config import AgentConfig, read_config
from agents.runtime.registry import OPERATIONS
from tests.docs.manual import BLOCKS, PAGES, ROOT
from tests.docs.scenes import SCENES


def read_json(text, _):
    """An export, an agent file, or a part of a config."""
    value = jsontext.parse(text)
    if "format" in value:
        (session,) = reading.read(io.BytesIO(text.encode()), "example").transcripts
        assert session.entries and not session.warnings
    else:
        given = value.get("config", value)
        assert given.keys() <= {field.alias for field in AgentConfig.model_fields.values()}
        read_config(given)


def read_toml(text, folder):
    (folder / "venue.toml").write_text(text, encoding="utf-8")
    assert config.read(folder / "venue.toml").model_fields_set


READERS = {
    "json": read_json,
    "toml": read_toml,
    "yaml": lambda text, _: read_check(yamltext.load(text.encode()).value),
    "sh": lambda text, _: subprocess.run(["bash", "-n", "-c", text], check=True),
    "python": lambda text, _: compile(text, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT),
}


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_a_block_is_valid_or_says_what_it_needs(block, tmp_path):
    if block.language in READERS:
        READERS[block.language](block.text, tmp_path)
    else:
        assert block.needs, f"nothing here reads {block.language!r}: mark the block <!-- needs: ... -->"


def test_every_scene_has_a_block_to_run():
    assert SCENES.keys() - {block.section for block in BLOCKS if block.runs} == set()


@pytest.mark.parametrize("page", PAGES.values(), ids=str)
def test_every_relative_link_leads_somewhere(page):
    for link in map(urlsplit, page.links):
        if not link.scheme:
            target = (page.path.parent / link.path).resolve() if link.path else page.path
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in PAGES[target].anchors, link.geturl()


def test_the_readme_links_to_every_page():
    linked = {ROOT / urlsplit(link).path for link in PAGES[ROOT / "README.md"].links}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


@pytest.mark.parametrize("page", PAGES.values(), ids=str)
def test_the_commands_operations_and_files_that_a_page_names_exist(page):
    ops.load()
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    kinds = {
        r"make ([a-z-]+)": targets.__contains__,
        r"venue ([a-z]+)": get_commands().__contains__,
        r"(?:v/ops/)?((?:agent|session|proxy|covia)/[a-z-]+)$": lambda name: f"v/ops/{name}" in OPERATIONS,
        r"((?:agents|venue|tests|static|templates|examples)/[\w./-]*)$": lambda name: (ROOT / name).exists(),
    }
    lines = [*page.spans, *(line for block in page.blocks for line in block.text.splitlines())]
    for pattern, exists in kinds.items():
        named = [found[1] for line in lines if (found := re.match(pattern, line))]
        assert [name for name in named if not exists(name)] == []
