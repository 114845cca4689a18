"""Which tools a frame is offered: the harness's own control tools, then the agent's."""

from typing import Any

from agents.harness.frame import Frame
from agents.harness.profile import Profile, Tool


def _takes(**properties: dict[str, Any]) -> dict[str, Any]:
    """A schema whose first property is required."""
    return {"type": "object", "properties": properties, "required": list(properties)[:1]}


def _text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


CONTROLS: dict[str, tuple[str, dict[str, Any]]] = {
    "complete_task": ("Finish the open task with its result.", _takes(result={"description": "The result."})),
    "fail_task": ("Give up on the open task.", _takes(error=_text("Why it cannot be done."))),
    "compact": (
        "Replace the conversation so far with a summary, to free context.",
        _takes(summary=_text("Everything that later turns will need.")),
    ),
    "subgoal": (
        "Work on part of the goal in a fresh conversation, and get back only its result.",
        _takes(description=_text("The subgoal, with all that is needed to reach it.")),
    ),
    "complete": (
        "Finish the current goal. The arguments are its result.",
        {"type": "object", "properties": {"result": {"description": "The result."}}},
    ),
    "fail": (
        "Give up on the current goal.",
        _takes(reason=_text("Why it cannot be done."), details=_text("What was tried.")),
    ),
}


def offered(profile: Profile, frame: Frame) -> dict[str, Tool]:
    """The tools by name, in prompt order. The first of a repeated name wins."""
    config = profile.config
    names = ["complete_task", "fail_task"] if frame.task else []
    names += config.controls
    schemas = {}
    if frame.ancestry:
        names = [name for name in names if name != "subgoal"]
    elif config.output_schema is not None:
        names += ["complete", "fail"]
        schemas["complete"] = config.output_schema
        if config.outputs and config.outputs.fail:
            schemas["fail"] = config.outputs.fail.shape

    tools = {}
    for name in names:
        description, parameters = CONTROLS[name]
        parameters = schemas.get(name, parameters)
        tools[name] = Tool({"name": name, "description": description, "parameters": parameters}, "harness")
    for tool in profile.tools:
        tools.setdefault(tool.name, tool)
    return tools
