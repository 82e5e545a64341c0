"""Words that programmers use for one another. They help to order sessions, and find none by themselves."""

from functools import cache

from ccfind.index.terms import stem, stemmer

TABLE = """
delete remove drop erase purge, add introduce create, show display render, hide conceal suppress,
folder directory, dialog modal popup, page screen view, homepage landing welcome, icon logo, image picture,
crash panic die, error exception failure, fail break broken, bug issue problem ticket, fix repair resolve,
slow sluggish latency performance, fast quick speed, hang freeze stuck deadlock, flaky intermittent,
big large huge, small tiny narrow, limit cap maximum exceed, block refuse reject forbid prevent,
allow permit enable, disable deactivate, missing absent, disappear vanish hidden, wrong incorrect,
login signin authentication, logout signout, password credential secret, vulnerability security advisory,
setting configuration option preference, flag option switch, upgrade update bump, release publish ship,
deploy rollout, revert rollback undo, merge combine consolidate unify, split chunk batch, move relocate,
copy clone duplicate mirror, identical same duplicate, rename name, sort order alphabetical, group organize,
simplify cleanup tidy refactor, shorten condense trim, redesign rework revamp overhaul, layout alignment,
documentation readme guide tutorial, test coverage, check validate verify, review audit, detect recognize,
investigate analyze analysis diagnose, comment remark feedback, warning notice alert, log trace,
server backend, client frontend, request call, endpoint route, url link address, email mail,
binary executable, library package module, function method, argument parameter, column field, job task,
pipeline workflow, run execute launch, start begin, stop cancel abort, finish complete, retry rerun,
conflict clash collision, expire stale, save persist store, import upload, export download, search lookup,
select pick choose, cloud hosted, llm ai model, score grade rating, cost price, parallel concurrent,
multiple several, install setup, deprecate retire, label caption wording, spinner progress,
agent assistant bot, project repository codebase, site website webpage, confirm confirmation acknowledge,
banner notice announcement, advertise promote marketing, badge indicator, panel pane sidebar,
toolbar header navbar, dropdown selector picker menu, tooltip hint, theme style appearance, expand unfold,
collapse fold, align position placement, width height size, hierarchy tree nested, overview summary dashboard,
history past previous, latest newest recent, old legacy outdated obsolete, blank empty,
garbled corrupt mangled, flicker blink flash, overlap overflow, truncate cut clip, flood spam,
loop infinite endless, leak expose, escape sanitize, attack exploit injection, permission access privilege,
encrypt cipher, account user, shortcut hotkey keybinding, shell terminal console, timeout deadline,
throttle quota, bottleneck profile benchmark, cheap lightweight, expensive costly, memory ram heap,
disk storage, container docker, schedule cron periodic, queue backlog, thread goroutine worker,
table schema entity, migrate migration convert port, record row entry, cache memoize, backup snapshot,
mock stub fake, lint linter format, compile build bundle, compatible backward breaking, regression regress,
plan roadmap milestone, prototype mockup wireframe sketch, brainstorm discuss idea, compare versus difference,
explain describe clarify, rule convention guideline policy, example sample demo,
template boilerplate scaffold, verbose wordy lengthy, unused dead leftover stray, skip ignore exclude omit,
replace swap substitute, reuse share extract, automatic auto, manual hand, reset clear wipe, restore recover,
increase raise enlarge, reduce shrink decrease, measure metric statistic, monitor observability telemetry,
count number total, translate locale language, timezone utc, payment billing checkout, send submit post,
fetch retrieve pull, create generate produce, change modify edit, support handle, require mandatory
"""


def synonyms_of(word: str) -> list[str]:
    """Return the stems that may stand for a word, without its own."""
    return sorted(_by_stem().get(stem(word), set()) - {stem(word)})


@cache
def _by_stem() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for group in TABLE.split(","):
        stems = set(stemmer().analyze(group))
        for each in stems:
            found.setdefault(each, set()).update(stems)
    return found
