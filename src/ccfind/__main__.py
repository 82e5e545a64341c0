import gc
import os
import sys


def main() -> None:
    if getattr(sys, "frozen", False):
        _forget_the_bundle()
    # A call makes many objects and next to no cycles; looking for them is a tenth of its time.
    gc.set_threshold(200_000)
    if sys.argv[1:] == ["__worker"]:
        from ccfind.stores.forks import load_settings
        from ccfind.system.workers import serve

        load_settings()  # for the forks that they define. If this fails, the parent does the work
        serve()
    try:
        from ccfind.cli.main import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    # Everything is flushed and closed, and taking 20,000 sessions apart again takes long.
    os._exit(status)


def _forget_the_bundle() -> None:
    """Undo what PyInstaller's loader did to the environment: agents must not load our libraries."""
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if "LD_LIBRARY_PATH_ORIG" in os.environ:
            os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG")
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]


if __name__ == "__main__":
    main()
