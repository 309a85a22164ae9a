"""A small process that kills an embedded worker which has frozen.

A frozen worker may hold SQLite's one write lock, and nothing but its end lets go of that.
"""

import os
import signal
import subprocess
import sys
import threading
import time

PULSE_S = 0.5


def guard_this_process(seconds: float) -> None:
    """Be killed after that long without a pulse. Whatever started us then starts another."""
    watchdog = subprocess.Popen(
        [sys.executable, "-I", __file__, str(os.getpid()), str(seconds)],
        stdin=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,  # what stops our process group must not stop it
    )

    def pulse() -> None:
        while watchdog.stdin and watchdog.poll() is None:
            watchdog.stdin.write(b".")
            time.sleep(PULSE_S)

    threading.Thread(target=pulse, daemon=True).start()


def _watch(worker: int, seconds: float) -> None:
    heard = threading.Event()

    def listen() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            heard.set()
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    missed = 0
    # Counted, not timed, so that a pause of the whole machine is not held against the worker.
    while missed * PULSE_S < seconds:
        heard.clear()
        time.sleep(PULSE_S)
        missed = 0 if heard.is_set() else missed + 1
    if os.getppid() == worker:
        os.kill(worker, getattr(signal, "SIGKILL", signal.SIGTERM))


if __name__ == "__main__":
    _watch(int(sys.argv[1]), float(sys.argv[2]))
