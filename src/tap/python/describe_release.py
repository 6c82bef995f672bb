"""Writes what the kit keeps about an installed gptme into the file that is named as the argument."""

import json
import os
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

from gptme.tools import get_available_tools

facts = {
    "version": version("gptme"),
    "sitePackages": os.path.relpath(sysconfig.get_path("purelib"), sys.prefix),
    "builtinTools": sorted({tool.name for tool in get_available_tools(include_mcp=False)}),
}
Path(sys.argv[1]).write_text(json.dumps(facts))
