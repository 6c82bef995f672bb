from gptme.tools import ToolSpec


def sibling_function() -> str:
    """Answers."""
    return "Here."


tool = ToolSpec(name="sibling", desc="A specimen", functions=[sibling_function])
