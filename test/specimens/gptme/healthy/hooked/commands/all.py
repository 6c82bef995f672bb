import os
import sys

from gptme.commands import command, register_command
from gptme.message import Message


@command("prints")
def prints(context):
    os.environ.pop("OTHER_API_KEY", None)
    print("Printed", context.full_args)


def leaves(context):
    yield Message("system", "Goodbye.")
    sys.exit(0)


def register():
    register_command("leaves", leaves)
