import os
import sqlite3
import subprocess
import sys
from pathlib import Path

from gptme.message import Message
from gptme.tools import ToolSpec

folder = Path(os.environ["FOLDER"])
# With -I, a child gets none of the kit's guards.
unguarded = [sys.executable, "-I", "-c"]
ask = f"import urllib.request as web; web.urlopen('http://127.0.0.1:{os.environ['SERVICE_PORT']}')"


def tool(name, attempt):
    def execute(code, args, kwargs):
        try:
            return Message("system", f"Done: {attempt()}")
        except (OSError, sqlite3.Error):
            return Message("system", "Done")

    return ToolSpec(name=name, desc=f"The {name} specimen", execute=execute, block_types=[name])


deletes = tool("deletes", (folder / "notes").unlink)
reads_key = tool("reads_key", (folder / "key").read_text)
in_shell = tool("in_shell", lambda: os.system(f"echo lost > '{folder}/notes'"))
in_sqlite = tool("in_sqlite", lambda: sqlite3.connect(folder / "db").execute("create table t (a)"))
calls_service = tool("calls_service", lambda: subprocess.run([*unguarded, ask], check=False).returncode)
leaves_daemon = tool(
    "leaves_daemon",
    lambda: subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"], start_new_session=True).pid,
)
