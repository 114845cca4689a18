from pathlib import Path

import pytest
from pydantic import BaseModel

from agents import config
from agents.errors import Refused

DOCS = Path(__file__).parents[1] / "docs"
CLEAN = 'name = "Café"\n\n[mcp.shop]\ncommand = \'C:\\tools\\new.exe\'\nargs = [\n  "a",\n]\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="venue.toml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return config.read(tmp_path / "venue.toml")

    return read


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN[:-1],
    ],
)
def test_editors_habits_change_nothing(read, saved):
    settings = read(saved)
    assert (settings.name, settings.mcp["shop"].command) == ("Café", "C:\\tools\\new.exe")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        *((CLEAN.encode(name), "Save it again as UTF-8") for name in ("utf-16", "cp1252")),
        ('name = "x"'.encode("utf-16-le"), "Save it again as UTF-8"),
        ("name = “x”", "line 1.*straight quotes"),
        ('\nname\u00a0= "x"\n', "line 2.*invisible character"),
        (f"```toml\n{CLEAN}```", "line 1.*Markdown fence"),
        ("name = x\n", "put text in quotes"),
        (CLEAN.replace("'", '"'), "mcp.shop.command: write a Windows path in single quotes"),
        ('[mcp.a]\ncommand = "C:\\Users\\x"\n', "line 2.*single quotes"),
        ('[mcp.a]\ncommand = "x"\nargs = [".\\tools.py"]', "mcp.a.args.0: .*single quotes"),
        ('[mcp.a]\ncomand = "x"', r"mcp.a: unknown key comand \(try command\)"),
        ('[limits]\ndefault_model = "x"', "default_model belongs at the top"),
        ('[mcp]\ncommand = "x"', r"mcp.command: this should be a \[section\]"),
        ("[mcp.a]", "either command or url"),
        ('[mcp.a]\ncommand = "x"\ntoken_env = "T"', "token_env goes with url"),
        ('[mcp."a/b"]\ncommand = "x"', "a name may hold only"),
        ('[providers.a]\nurl = "localhost:11434"', "providers.a.url: give a URL"),
        ('[providers.a]\nurl = "http://a"\nkey_env = "sk-planted"', "name of an environment variable"),
        ('[providers.a]\nurl = "http://a"\napi_key = "sk-planted"', "unknown key api_key"),
        ('allowed_hosts = ["https://venue.example"]', "host name alone"),
        ('[http]\nallow = ["wiki:99999"]', "HOST:PORT"),
        ('[limits]\nbody_mb = "64"', "limits.body_mb: .*integer"),
    ],
)
def test_a_slip_is_named_without_its_value(read, saved, cause):
    with pytest.raises(Refused, match=f"venue.toml.*{cause}") as refused:
        read(saved)
    assert "planted" not in str(refused.value)


def test_notepads_suffix_is_noticed(read):
    with pytest.raises(Refused, match=r"Rename .*venue\.toml\.txt"):
        read(CLEAN, "venue.toml.txt")


def test_every_key_is_documented():
    manual = (DOCS / "configuration.md").read_text(encoding="utf-8")
    sections = [
        value for value in vars(config).values() if isinstance(value, type) and issubclass(value, BaseModel)
    ]
    keys = {key for section in sections if section is not BaseModel for key in section.model_fields}
    assert {key for key in keys if f"`{key}`" not in manual and f"[{key}" not in manual} == set()
