"""A script that runs `ARGUMENT serve` until its input stirs, then ends it with its model runners.

That pipe closes however pairwatch ends.
"""

import os
import subprocess
import sys
import threading


def end() -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(server.pid)], capture_output=True)
    elif hasattr(os, "killpg"):
        os.killpg(0, 9)  # The group is this script's own.
    server.kill()


if __name__ == "__main__":
    server = subprocess.Popen([sys.argv[1], "serve"], stdin=subprocess.DEVNULL)
    threading.Thread(target=lambda: (os.read(0, 1), end()), daemon=True).start()
    server.wait()
    end()
