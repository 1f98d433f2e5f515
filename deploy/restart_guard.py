"""Runs driftvec under a supervisor that restarts it after every exit, as Docker's `unless-stopped` does.

After an exit that a restart would only repeat, this stays idle until it is stopped. The container then shows
as unhealthy, with the cause at the end of its log. Usage: python restart_guard.py run SOURCE [OPTIONS]
"""

import signal
import subprocess
import sys

_NOT_TO_BE_RETRIED = (2, 70)


def main(arguments: list[str]) -> int:
    daemon = subprocess.Popen([sys.executable, "-m", "driftvec.daemon", *arguments])
    is_stopping = False

    def pass_on(number: int, _frame: object) -> None:
        nonlocal is_stopping
        is_stopping = True
        daemon.send_signal(number)

    signal.signal(signal.SIGTERM, pass_on)
    code = daemon.wait()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(code))
    if code in _NOT_TO_BE_RETRIED and not is_stopping:
        print(
            f"driftvec exited with {code}. Mend the cause above, and restart the container", file=sys.stderr
        )
        signal.pause()
    return code if code >= 0 else 128 - code  # as a shell reports death by a signal


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
