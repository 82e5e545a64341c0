"""The short forms that programmers use for words, such as `db` and `k8s`."""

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


def other_forms(words: Sequence[Word]) -> Iterator[Word]:
    """Yield the long form of each short form among the words, and the short form of each long one."""
    typed = [part for word in words if not word.is_quoted for part in word.parts]
    text = f" {' '.join(typed)} "
    for short, long in PAIRS:
        spelt = " ".join(long)
        plural = f"{spelt[:-1]}ies" if spelt.endswith("y") else f"{spelt}s"
        if short in typed or f"{short}s" in typed:
            yield Word(long)
        elif f" {spelt} " in text or f" {plural} " in text:
            yield Word([short])
