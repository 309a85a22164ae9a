"""Leads a command's process group, and cleans up if the process that started it dies.

Run as a script with the scratch folder. Its input ends only when its parent has gone.
"""

import os
import shutil
import signal
import sys
import time

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.stdin.buffer.read()
    os.killpg(os.getpid(), signal.SIGTERM)
    time.sleep(1)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)
