"""Usage: supervise.py LIFELINE COMMAND...

Runs the command, and ends all that it started: when it exits, or when Ralph's end of the lifeline closes.
"""

# The C modules, since `signal`, `threading` and `contextlib` would add a third to the start-up time.
import _signal  # type: ignore[import-not-found]
import _thread
import ctypes
import os
import sys

PR_SET_CHILD_SUBREAPER = 36


def end_group(leader: int) -> None:
    try:
        os.killpg(leader, _signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


def end_orphans() -> None:
    """Kills the processes that left the group. On Linux they have become this process's children."""
    try:
        while True:
            with open(f"/proc/self/task/{os.getpid()}/children") as children:  # noqa: PTH123
                for child in children.read().split():
                    os.kill(int(child), _signal.SIGKILL)
            os.wait()
    except OSError:  # none is left
        return


def main(lifeline: str, *command: str) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.set_inheritable(int(lifeline), False)
    argv = ["sh", "-c", 'exec "$@"', "sh", *command]
    leader = os.posix_spawn(
        "/bin/sh", argv, os.environ, setpgroup=0, setsigdef=(_signal.SIGPIPE, _signal.SIGXFSZ)
    )

    def watch() -> None:
        os.read(int(lifeline), 1)
        end_group(leader)

    _thread.start_new_thread(watch, ())
    while (ended := os.wait())[0] != leader:
        pass
    end_group(leader)
    end_orphans()
    code = os.waitstatus_to_exitcode(ended[1])
    os._exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    main(*sys.argv[1:])
