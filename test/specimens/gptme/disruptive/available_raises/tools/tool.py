from gptme.tools import ToolSpec

tool = ToolSpec(name="unsure", desc="A specimen", execute=print, available=lambda: {}["server"])
