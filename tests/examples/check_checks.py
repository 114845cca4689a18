"""Run by `make test-examples`, since the frameworks have to be installed first."""

import os
import shutil
from pathlib import Path

import pytest

from tests.examples.check_recording import shop_model
from tests.support import examples
from tests.support.programs import Program, finished, recording
from tests.support.provider import Provider
from tests.support.server import cli, environment

CHANGES = {
    "expect.prompt.system": ("Look an order up before you refund it.", "Refund at once."),
    "expect.prompt.tools": ("amount: float", "amount: int"),
}


def verify(name, folder):
    env = environment(folder / "home")
    env["PATH"] = f"{Path(examples.environment(name)).parent}{os.pathsep}{env['PATH']}"
    return cli(env, "verify", "--allow-commands", "--allow-tool", "*", cwd=folder)


@pytest.mark.parametrize("name", examples.NAMES)
def test_an_examples_check_fails_when_its_system_prompt_or_a_schema_changes(name, tmp_path):
    program = shutil.copytree(examples.FOLDER / name, tmp_path / name) / "agent.py"
    assert (done := verify(name, tmp_path)).returncode == 0, done.stdout
    source = program.read_text()
    for key, (old, new) in CHANGES.items():
        program.write_text(source.replace(old, new))
        done = verify(name, tmp_path)
        assert done.returncode == 1 and [found for found in CHANGES if found in done.stdout] == [key]


@pytest.mark.parametrize("name", examples.NAMES)
def test_checks_saved_from_a_recording_pass_as_they_are(venue, name, tmp_path):
    path, program = shutil.copy(examples.FOLDER / name / "agent.py", tmp_path), Program(venue)
    command = ("--", examples.environment(name), path)
    with Provider(shop_model) as provider, recording(program, provider.env, *command) as process:
        assert finished(process)[0] == 0
    for at in (3, 5):
        check = venue.run("session/save-check", **program.latest()[0], at=at, command="python agent.py")[
            "check"
        ]
        (tmp_path / check["path"]).write_text(check["text"])
    assert "2 passed" in (output := verify(name, tmp_path).stdout), output
