"""Python imports this as it starts, so an MCP server gets the tap, and a plugin's Python child the guards."""

import os
import sys

# Python 3.9 would not get past the tap's annotations.
if '"proxyVariables"' in os.environ.get("DISPATCH_PROBE_PRELOAD", "") and sys.hexversion >= 0x030A0000:
    from dispatch_probe_tap import mcp

    mcp.start()
elif "DISPATCH_PROBE_CHILD" in os.environ:
    from dispatch_probe_tap import network, programs

    network.guard()
    programs.guard()
