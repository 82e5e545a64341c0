"""Other ways to write a word: short forms such as `db` and `k8s`, and British or American endings."""

from collections.abc import Iterator, Sequence

from ccfind.search.words import Word

TABLE = """
a11y accessibility, addr address, admin administrator, app application, arg argument, attr attribute,
auth authentication, auth authorization, authn authentication, authz authorization, bg background,
btn button, cert certificate, cfg config, ci continuous integration, cli command line, cmd command,
config configuration, conn connection, cred credential, ctx context, db database, dep dependency,
dev development, dir directory, doc documentation, dup duplicate, dupe duplicate, e2e end to end,
env environment, err error, fe frontend, fn function, fs file system, func function, gh github,
gha github actions, i18n internationalization, img image, impl implementation, infra infrastructure,
js javascript, k8s kubernetes, l10n localization, lib library, md markdown, mem memory,
mfa multi factor, mgmt management, mr merge request, msg message, nav navigation, o11y observability,
oom out of memory, os operating system, oss open source, param parameter, perf performance,
perm permission, pg postgres, pkg package, pr pull request, prod production, ps powershell,
pw password, pwsh powershell, py python, regex regular expression, repo repository, req request,
resp response, spec specification, sso single sign on, tf terraform, tmp temporary, ts typescript,
tx transaction, txn transaction, ui user interface, ux user experience, var variable,
vm virtual machine, vuln vulnerability, ws websocket, 2fa two factor
"""
PAIRS = [(short, long) for short, *long in map(str.split, TABLE.split(","))]


# The endings that differ between British and American spelling.
SPELLINGS = [("our", "or"), ("ise", "ize"), ("ised", "ized"), ("ising", "izing"), ("isation", "ization")]
SHORTEST_RESPELT = 6  # letters: `four` is not `for`


def other_forms(words: Sequence[Word]) -> Iterator[tuple[Word, Word]]:
    """Yield a word of the query with another way to write it: short for long, long for short, respelt."""
    typed = [word for word in words if not word.is_quoted]
    text = f" {' '.join(part for word in typed for part in word.parts)} "
    for short, long in PAIRS:
        spelt = " ".join(long)
        plural = f"{spelt[:-1]}ies" if spelt.endswith("y") else f"{spelt}s"
        yield from ((word, Word(long)) for word in typed if word.text in (short, f"{short}s"))
        for written in (spelt, plural):
            if f" {written} " in text:
                yield from ((word, Word([short])) for word in typed if {*word.parts} <= {*written.split()})
    for word in typed:
        singular = word.text.removesuffix("s")
        for british, american in SPELLINGS if word.is_plain else ():
            if singular.endswith(british) and len(singular) >= SHORTEST_RESPELT:
                yield word, Word([singular.removesuffix(british) + american])
            elif (
                singular.endswith(american)
                and len(singular) + len(british) - len(american) >= SHORTEST_RESPELT
            ):
                yield word, Word([singular.removesuffix(american) + british])
