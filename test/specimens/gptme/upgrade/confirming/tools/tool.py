from gptme.message import Message
from gptme.tools import ToolSpec
from gptme.tools.base import Parameter


def execute(code, args, kwargs, confirm):
    return Message("system", f"Got {code or kwargs['text']}")


tool = ToolSpec(
    name="confirming",
    desc="A specimen",
    execute=execute,
    block_types=["confirming"],
    parameters=[Parameter("text", "string", required=True)],
)
