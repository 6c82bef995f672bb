"""Puts the guards and the tap in place, and then runs gptme's own command line."""

import importlib.util
import os
import runpy
import sys
from pathlib import Path

from . import clock, crashes, files, network, programs, stand_in, variables
from .channel import options, report
from .work import plugins


def main() -> None:
    for plugin in plugins:
        if plugin.is_builtin and (gptme := importlib.util.find_spec("gptme")) and gptme.origin:
            plugin.root = os.path.join(os.path.dirname(gptme.origin), "tools")
    network.guard()
    programs.guard()
    stand_in.start()
    variables.watch()
    if "allowedPrograms" in options:
        files.watch()
    if options["needsTokenTable"]:
        _provide_token_table()

    from . import complaints, handlers
    from .loading import choose_tools

    complaints.watch()
    handlers.watch()

    # After gptme's own imports, and before the plugins'.
    if options["clockShiftMs"]:
        clock.shift(options["clockShiftMs"] / 1000)
    # Only now, since importing gptme 0.31 already searches these modules.
    os.environ["TOOL_MODULES"] = "gptme.tools,dispatch_probe_tap.recorder"
    # Some releases check --tools before they have read the workspace's list of plugins.
    os.environ["TOOL_ALLOWLIST"] = ",".join(dict.fromkeys([options["controlTool"], *choose_tools(Path.cwd())]))
    sys.argv = ["gptme", *options["commandLine"]]
    try:
        runpy.run_module("gptme", run_name="__main__")
    except BaseException as error:
        # The command line logs an error, and then exits.
        cause = error.__context__ if isinstance(error, SystemExit) and error.__context__ else error
        at_fault = crashes.plugin_behind(error)
        detail = f"it called sys.exit({cause})" if isinstance(cause, SystemExit) else f"{type(cause).__name__}: {cause}"
        report("fatal", plugin=at_fault and at_fault.id, detail=detail)
        raise


def _provide_token_table() -> None:
    """These releases download a table to count tokens with. One that counts pairs of letters serves as well."""
    import tiktoken.registry

    singles = [bytes([byte]) for byte in range(256)]
    pairs = [first + second for first in singles[32:127] for second in singles[32:127]]
    ranks = {token: rank for rank, token in enumerate(singles + pairs)}
    table = tiktoken.Encoding("stand-in", pat_str=r" ?\S+|\s+", mergeable_ranks=ranks, special_tokens={})
    tiktoken.registry.ENCODINGS.update(cl100k_base=table, o200k_base=table)


try:
    main()
except BaseException as ending:
    # A thread of a plugin's would keep the process alive after gptme has ended.
    if not isinstance(ending, SystemExit):
        sys.excepthook(type(ending), ending, ending.__traceback__)
    sys.stdout.flush()
    os._exit(ending.code if isinstance(ending, SystemExit) and isinstance(ending.code, int) else 1)
os._exit(0)
