"""Someone who follows a page of the manual, in the home folder of a demo."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.server import VENUE


class Reader:
    def __init__(self, demo, provider):
        self.demo, self.provider, self.home = demo, provider, demo.home
        self.env = demo.env | {"PATH": os.pathsep.join([str(Path(VENUE).parent), demo.env["PATH"]])}
        # What the reader puts in place of the manual's addresses and capitals.
        self.words = {
            "http://127.0.0.1:8000": demo.url,
            "http://localhost:11434": provider.url,
            "~/shop/.venv/bin/python": sys.executable,
            "AGENT": "support",
            "SESSION": demo.run("agent/info", agentId="support")["state"]["tip"]["sessionId"],
        }
        self.before = self.after = ""  # The rest of the Python program that a block is a part of.
        self.exports = []

    def filled(self, text):
        # A block may use SESSION as a variable of its own.
        words = rf"(?<![\w$])(?:{'|'.join(map(re.escape, self.words))})(?![\w=])"
        return re.sub(words, lambda found: self.words[found[0]], text)

    def save(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def run(self, language, text):
        text = self.filled(text)
        own = (self.demo.url, self.provider.url)
        assert all(url.startswith(own) for url in re.findall(r"https?://\S+", text)), "it is not offline"
        if language == "python":
            self.save("example.py", f"{self.before}\n{text}\n{self.after}")
            text = "python example.py"
        script = "\n".join([*self.exports, text])
        self.exports += re.findall(r"(?m)^export .*", text)
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            env=self.env,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, f"{text}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
        return done.stdout
