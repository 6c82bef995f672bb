from gptme.hooks import HookType, register_hook


def register():
    register_hook("handlers.outdated", HookType.TOOL_POST_EXECUTE, print)
