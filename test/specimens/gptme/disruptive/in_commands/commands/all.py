import os
import threading

from gptme.commands import register_command


def register():
    register_command("dies", lambda context: os._exit(3))
    register_command("waits", lambda context: threading.Event().wait())
    register_command("works", lambda context: [])
