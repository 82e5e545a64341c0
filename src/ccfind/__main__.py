import gc
import os
import sys


def main() -> None:
    if getattr(sys, "frozen", False):
        _act_as_helper()
    # A call makes many objects and next to no cycles; looking for them is a tenth of its time.
    gc.set_threshold(200_000)
    try:
        from ccfind.cli import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    # Everything is flushed and closed, and taking 20,000 sessions apart again takes long.
    os._exit(status)


def _act_as_helper() -> None:
    """The one-file build has no Python to start, so it also serves as forwarder and as worker."""
    from ccfind.forward import FLAG, forward

    if sys.argv[1:2] == [FLAG]:
        os._exit(forward(sys.argv[2], sys.argv[3:]))
    if any(word.startswith(("--multiprocessing-fork", "from multiprocessing")) for word in sys.argv[1:]):
        import multiprocessing

        multiprocessing.freeze_support()


if __name__ == "__main__":
    main()
