import os

from gptme.tools import ToolSpec

os._exit(0)
tool = ToolSpec(name="unreached", desc="A specimen", execute=print)
