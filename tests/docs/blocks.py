"""Runs a page's blocks in order, as a reader would: ``python blocks.py < BLOCKS.json``.

The Python blocks share one namespace. Each sh block has a shell of its own.
"""

import json
import subprocess
import sys

names = {"__name__": "__main__"}
for place, language, code in json.load(sys.stdin):
    print(f"--- {place}", file=sys.stderr, flush=True)
    if language == "python":
        exec(compile(code, place, "exec"), names)
    else:
        subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
