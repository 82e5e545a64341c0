"""What is wrong with a host, and the cure. Each sentence follows the host's name."""

import re

LONGEST_QUOTE = 200
TOO_MUCH = "it sent more than 64 MB in one answer; ask for less, as with --last or --since"
TOO_LATE = "it is late, and --last leaves it out; drop that, or raise this host's `timeout` in the settings"


def absent(program: str | None) -> str:
    sought = f"{program} is not there" if program else "ccfind is not on its PATH or in ~/.local/bin"
    return f"{sought}; install it there, or set this host's `program` in the settings"


def too_slow(name: str, seconds: int, has_connected: bool) -> str:
    cure = "run `ccfind index` there" if has_connected else f"see whether `ssh {name}` works"
    return f"no answer within {seconds} s; {cure}, or raise this host's `timeout` in the settings"


def garbled(name: str) -> str:
    return f"what it sent is not ccfind's answer; see what `ssh {name} ccfind list --json` prints"


def ended(name: str, said: str) -> str:
    """Explain why the connection ended. `said` is the end of what ssh wrote to stderr."""
    if re.search("Permission denied|Too many authentication failures", said):
        return f"it wants a password or another key; run `ssh-copy-id {name}`, or `ssh-add` your key"
    if "Host key verification failed" in said:
        return f"its host key is unknown or has changed; run `ssh {name}` once to see to that"
    why = quote(said.strip().rpartition("\n")[2]) or "the connection ended"
    return f"{why}; see whether `ssh {name}` works, or run `ccfind config --remove-host {name}`"


def refused(said: list[str]) -> str:
    """Explain why a host's ccfind failed, from what it wrote to stderr."""
    complaint = next((line for line in said if line.startswith("Error: ")), None)
    if complaint and complaint.startswith(("Error: No such option", "Error: Invalid value for '--fields'")):
        return too_old(quote(complaint[7:].partition(". ")[0]))
    if said and said[0].startswith("Traceback"):
        return f"its ccfind crashed ({quote(said[-1])}); run `ccfind doctor` there"
    advice = said[-1:] if len(said) > 1 and not complaint and not said[-1].startswith(" ") else []
    return " … ".join(map(quote, [complaint or (said or ["its ccfind failed"])[0], *advice]))


def too_old(lack: str) -> str:
    return f"its ccfind is too old for this ({lack}); upgrade it"


def quote(text: str) -> str:
    """Make a host's own words one short line."""
    return " ".join(text[:LONGEST_QUOTE].split()).removeprefix("ccfind: ")


def left_out(count: int) -> str:
    return f"{count} of its rows cannot be read, and are left out; if its ccfind is newer, upgrade this one"
