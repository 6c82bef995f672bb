"""Python imports this as it starts, so a plugin's Python child gets the guards too."""

import os

if "DISPATCH_PROBE_CHILD" in os.environ:
    from dispatch_probe_tap import network, programs

    network.guard()
    programs.guard()
