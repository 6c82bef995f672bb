from gptme.tools import ToolSpec

tool = ToolSpec(name="uninitialised", desc="A specimen", execute=print, init=lambda: None)
