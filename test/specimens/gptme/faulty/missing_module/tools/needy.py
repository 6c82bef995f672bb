import no_such_module
from gptme.tools import ToolSpec

tool = ToolSpec(name="needy", desc="A specimen", execute=no_such_module.execute)
