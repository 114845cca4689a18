"""The results of checks, for a terminal and as JUnit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from agents.jsontext import harmless

_LABELS = {"passed": "ok", "accepted": "accepted", "failed": "FAILED", "error": "ERROR"}


@dataclass(frozen=True)
class Result:
    path: str
    name: str
    status: Literal["passed", "accepted", "failed", "error"]
    detail: str = ""
    seconds: float = 0

    @property
    def good(self) -> bool:
        return self.status in ("passed", "accepted")


def as_lines(result: Result) -> list[str]:
    """Every line of detail is indented, so that no text in a prompt can pass for a result."""
    title = f"{_LABELS[result.status]:<8} {result.path}" + (f": {result.name}" if result.name else "")
    detail = [f"    {line}" for line in result.detail.split("\n")] if result.detail else []
    return [harmless(line) for line in (title.replace("\n", "\\n"), *detail)]


def tally(results: Sequence[Result]) -> str:
    counts = Counter[str](result.status for result in results)
    names = {status: status for status in _LABELS} | {"error": "could not run"}
    return ", ".join(f"{counts[status]} {name}" for status, name in names.items() if status in counts)


def as_junit(results: Sequence[Result]) -> bytes:
    counts = Counter(result.status for result in results)
    totals = {
        "name": "venue verify",
        "tests": str(len(results)),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"]),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    suites = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(suites, "testsuite", totals)
    for result in results:
        path, name, detail = map(harmless, (result.path, result.name or result.path, result.detail))
        about = {"classname": path, "file": path, "name": name, "time": f"{result.seconds:.3f}"}
        case = ElementTree.SubElement(suite, "testcase", about)
        if not result.good:
            tag = "failure" if result.status == "failed" else "error"
            ElementTree.SubElement(case, tag, message=detail.partition("\n")[0]).text = detail
    ElementTree.indent(suites)
    return bytes(ElementTree.tostring(suites, "utf-8", xml_declaration=True))
