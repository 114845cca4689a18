"""Follow each page of the manual from top to bottom: `make test-docs`."""

from contextlib import closing, suppress
from itertools import groupby

import pytest

from tests.docs.manual import PAGES
from tests.docs.reader import Reader
from tests.docs.scenes import SCENES
from tests.support.provider import Provider
from tests.support.server import Server


def no_scene(reader):
    yield


def follow(reader, section, blocks):
    with closing(SCENES.get(section, no_scene)(reader)) as scene:
        next(scene)
        printed = ""
        for block in blocks:
            if block.file:
                reader.save(block.file, reader.filled(block.text))
            elif block.runs:
                printed += reader.run(block.language, block.text)
        with suppress(StopIteration):
            scene.send(printed)


@pytest.mark.parametrize("page", [p for p in PAGES.values() if any(b.runs for b in p.blocks)], ids=str)
def test_the_examples_work_as_printed(page, tmp_path):
    with Provider() as provider, Server(tmp_path, command="demo", env=provider.env) as demo:
        reader = Reader(demo, provider)
        for section, blocks in groupby(page.blocks, lambda block: block.section):
            follow(reader, section, blocks)
