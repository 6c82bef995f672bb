from gptme.tools import RemovedName, ToolSpec

tool = ToolSpec(name="never_imported", desc="A specimen", execute=RemovedName)
