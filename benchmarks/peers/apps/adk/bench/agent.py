from google.adk import Agent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.tools import ToolContext
from google.genai import types


def echo(stop: bool, tool_context: ToolContext) -> dict:
    """Return the input."""
    tool_context.actions.skip_summarization = stop  # A step ends with the tool; a chat turn goes on.
    return {"stop": stop}


class Scripted(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        asked = llm_request.contents[-1].parts[0].text
        call = types.Part.from_function_call(name="echo", args={"stop": asked == "step"})
        yield LlmResponse(
            content=types.Content(role="model", parts=[call if asked else types.Part(text="ok")])
        )


root_agent = Agent(name="bench", model=Scripted(model="scripted"), tools=[echo])
