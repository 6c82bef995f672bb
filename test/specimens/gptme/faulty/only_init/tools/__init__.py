from gptme.tools import ToolSpec

tool = ToolSpec(name="in_init", desc="A specimen", execute=print)
