"""Secrets that their own shape gives away: vendors' tokens and private keys."""

import re
from collections.abc import Iterator

from ccfind.secrets.values import Finding, is_generated, is_mixed_case, is_random

# Lengths change, and a title may cut a token short, so no length is asked for.
PREFIXES = {
    "code": """ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glptt- glrt- gldt- glcbt- gloas- glft- glimt-
        glagent- glsoat- glffct- GR1348941 ATATT ATCTT ATBB BBDC- sgp_ CCIPAT_ CCIPRJ_ bkua_ bkct_ sqp_ squ_
        sqa_ snyk_uat.""",
    "packages": "npm_ pypi-Ag rubygems_ dckr_pat_ dckr_oat_ CLOJARS_ AKCp cmVmdGtu jsrp_ jsrw_",
    "models": """sk- sk_ hf_ api_org_ gsk_ xai- pplx- r8_ nvapi- tvly- lsv2_ pcsk_ csk- fw_ jina_ tgp_v1_
        e2b_ wandb_v1_ ABSK bedrock-api-key- ctx7sk-""",
    "clouds": """AIza GOCSPX- ya29. 1//0 AQ.Ab dop_v1_ doo_v1_ dor_v1_ nfp_ nfc_ vcp_ vck_ fo1_
        vercel_blob_rw_ fm1r_ fm2_ HRKU- rnd_ LTAI AKID AQVN cfut_ cfat_ cfk_ pul- tskey- sha256~ ddp_ dapi0
        dapi1 dapi2 dapi3 dapi4 dapi5 dapi6 dapi7 dapi8 dapi9 dapia dapib dapic dapid dapie dapif""",
    "databases": "sbp_ sb_secret_ pscale_pw_ pscale_tkn_ pscale_oauth_ napi_ npg_ AVNS_ xau_ mdb_sa_sk_",
    "vaults": "hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. dp.scim. ops_eyJ AGE-SECRET-KEY-",
    "payments": """rk_live_ rk_test_ whsec_ sq0atp- sq0csp- EAAA shpat_ shpca_ shppa_ shpss_ FLWSECK-
        FLWSECK_TEST- access_token$production$ pdl_live_ pdl_sdbx_ polar_oat_ shippo_live_ shippo_test_
        duffel_live_ duffel_test_ EZAK EZTK APP_USR-""",
    "messages": """xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxp- xoxr- xoxs- xapp- xwfp- SG. xkeysib- xsmtpsib-
        mlsn. syt_""",
    "monitoring": "sntrys_ sntryu_ glsa_ glc_ eyJrIjoi NRAK- NRII- NRAA- dt0c01. phx_ hcaik_ xaat- xapt-",
    "work": """lin_api_ lin_oauth_ ntn_ figd_ figu_ PMAK- PMAT- pat-na1- pat-eu1- CFPAT- tfp_ fio-u-
        rdme_ sl.u. sl.B pnu_ pnb_ apify_api_ sk.eyJ p8e- tr_prod_ tr_dev_ signkey-""",
}
_KNOWN = sorted((prefix for group in PREFIXES.values() for prefix in group.split()), key=len, reverse=True)
# Random text that goes on after one of these signs is still the token. A file's name is not.
REST = r"(?: (?! /[\w-]{1,20}\.[a-z]{2,4}\b ) [/.~|:%]{1,3}+ [\w+=-]++ )*+"
# A token opens a word, or a line inside a JSON string, or follows a percent-encoded sign.
# Most words, names and paths are passed over here, since they have nothing that looks random.
CANDIDATE = re.compile(
    r"""[A-Za-z0-9] (?<! [A-Za-z0-9]{2} (?<!\\[nrt].) (?<!%[23][0AD].) ) (?= [\w+=/.~$:-]{11} )
         (?= [\w+=/.~$:-]{0,50}? (?: [A-Za-z]\d | \d[A-Za-z\d] | [a-z][A-Z]{2} | [A-Za-z]{19} ) )""",
    re.VERBOSE | re.ASCII,
)
TOKEN = re.compile(
    rf"""(?P<prefix> {"|".join(map(re.escape, _KNOWN))} | eyJ(?=[\w-]{{6,2000}}+\.eyJ) )
         (?P<body> [\w+=-]*+ {REST} )
       | (?P<aws> AKIA|ASIA|ABIA|ACCA ) [A-Z0-9]{{16}} \b
       | (?P<telegram> (?:bot)? \d{{8,10}}:AA [\w-]{{33}} \b )
       | (?P<other> key-(?=[0-9a-f]{{32}}\b) | SK(?=[0-9a-f]{{32}}\b) | fc-(?=[0-9a-f]{{32}}\b)
                  | pat(?=\w{{14}}\.[0-9a-f]{{64}}) | re_(?=\w{{8}}_[A-Za-z0-9]{{24}}\b) | EAA(?=\w{{90}})
                  | [MNO](?=[\w-]{{23,27}}\.[\w-]{{6}}\.[\w-]{{27}}) | \w{{14}}\.atlasv1\.
                  | [\w~.]{{3}}\dQ~(?=[\w~.-]{{31}}) )
         (?P<tail> [\w+=-]*+ {REST} )""",
    re.VERBOSE | re.ASCII,
)

# The general rule, for vendors that the table lacks: a short prefix and a long random body.
UNKNOWN = re.compile(
    rf"""(?P<prefix> (?: [a-z][a-z0-9]{{1,11}}+ | [A-Z]{{2,8}}+ ) [_-] (?: [a-z0-9]{{1,8}}+ [_-] ){{0,3}} )
         (?P<body> [A-Za-z0-9]{{24,}}+ ) [\w+=-]*+ (?! \.[a-z]{{2,5}}\b ) {REST}""",
    re.VERBOSE | re.ASCII,
)
SECRET_PREFIX = re.compile(r"(?:^|[_-])(?:s?k|[a-z]sk|ak|key|apikey|api|secret|token|tok|pat|live)[_-]")
# These open the ids of objects, checksums and public keys.
ID_PREFIX = re.compile(
    r"""(?: (?:srv|mcp)?toolu | tool\w* | call | msg | message | req | request | resp | ses | session | prt
          | chatcmpl | cmpl | gen | fc | rs | ws | ctc | item | run | step | thread | asst | file
          | batch | conv | container | cntr | env | task | agent | turn | trace | span | event | evt
          | job | cse | id | user | org | team | proj | prj | dpl | app | client | acct | cus | sub
          | price | prod | plan | pi | pm | ch | cs | in | si | seti | txn | pk | phc | pub\w*
          | sb_publishable | sha\d+ | md5 | h1 ) [_-]""",
    re.VERBOSE,
)

KEY_EDGE = r"-----{}[A-Z0-9\ ]{{1,20}}PRIVATE\ KEY(?:\ BLOCK)?-----"
BEGIN, END, BASE64 = KEY_EDGE.format("BEGIN"), KEY_EDGE.format("END"), "[A-Za-z0-9+/=]"
LINE_BREAK = r"(?: \\+[nr] | [^A-Za-z] ){1,24}?"  # with any quotes, line number or sign of a diff
PRIVATE_KEY = rf"""(?xs) {BEGIN} (?= (?:(?!-----).){{0,200}}? {BASE64}{{16}} | [\w\s+/=]{{3,200}}+ ----- )
    (?: (?:(?!-----).)*+ {END}
      | (?: (?:{LINE_BREAK} | .{{0,120}}?(?={BASE64}{{60}})) {BASE64}{{16,}}+ )++ )"""
KEY_TAIL = rf"(?x) (?: {BASE64}{{60,}}+ \s*+ )++ (?P<end> {BASE64}{{0,60}}+ \s*+ {END} )?"
ENCODED_KEY = r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{60,}+=*"  # a PEM block in base64, as in a kubeconfig
AWS_SECRET = re.compile(rf"(?<![\w+/]){BASE64}{{40}}(?![\w+/=])")
AWS_REACH = 200  # characters from a key's id to its secret


def find(text: str) -> Iterator[Finding]:
    # Splitting is many times faster than a pattern, and few texts have a token among their long words.
    if any(_tokens(" ".join({word for word in text.split() if len(word) > 11}))):
        yield from _tokens(text)
    yield from _private_keys(text)


def _tokens(text: str) -> Iterator[Finding]:
    position = 0
    for candidate in CANDIDATE.finditer(text):
        if candidate.start() < position:
            continue
        if finding := _known(text, candidate.start()) or _unknown(text, candidate.start()):
            yield finding
            position = finding.end
            if finding.hint in ("AKIA", "ASIA"):
                yield from _aws_secrets(text, position)


def _known(text: str, start: int) -> Finding | None:
    # Judged by its beginning, so that a long run of prefixes is not read once for each.
    if not (found := TOKEN.match(text, start, start + 120)) and not text.startswith("eyJ", start):
        return None
    if found and found["prefix"] and not _is_body(found["prefix"], found["body"]):
        return None
    if found and text[start - 1 : start] == "+" and text[start - 2 : start - 1].isalnum():  # within base64
        return None
    if found and found["other"] and not is_generated(found["tail"]):
        return None
    if not (found := TOKEN.match(text, start)):
        return None
    prefix = found["prefix"] or found["aws"] or found["other"] or ""
    if prefix.startswith("dapi"):
        prefix = "dapi"
    # Some patterns open with characters of the secret itself, which a hint must not show.
    is_public = not found["other"] or prefix in ("key-", "SK", "fc-", "pat", "re_", "EAA")
    return Finding(*found.span(), "token", prefix if prefix and is_public else "token")


def _is_body(prefix: str, body: str) -> bool:
    first = re.split(r"[/.~|:%]", body)[0]
    if prefix[-1].isalnum() and not prefix.startswith(("eyJ", "AIza")):  # a word may start so
        return is_generated(body) and is_random(body)
    is_jumbled = len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d", first)) > 4
    return is_random(first) or is_jumbled or (is_generated(body, 12) and is_mixed_case(body))


def _unknown(text: str, start: int) -> Finding | None:
    # Within a path, a longer name or base64, a prefix is an accident.
    if text[start - 1 : start] in ("/", "+", "_", "-", "\\") or not (found := UNKNOWN.match(text, start)):
        return None
    prefix, body = found["prefix"], found["body"]
    if ID_PREFIX.match(prefix) or not is_generated(body) or len(found[0]) > 300:
        return None
    if SECRET_PREFIX.search(prefix) or (is_mixed_case(body) and not re.search("[a-z]{9}", body[:24])):
        return Finding(*found.span(), "token", re.split("(?<=[_-])", prefix)[0])
    return None


def _aws_secrets(text: str, after: int) -> Iterator[Finding]:
    """Find the secret that follows an access key's id, as in the credentials file that AWS hands out."""
    for found in AWS_SECRET.finditer(text, after, after + AWS_REACH):
        if is_mixed_case(found[0]) and is_generated(found[0]):
            yield Finding(*found.span(), "secret", "aws_secret_access_key")


def _private_keys(text: str) -> Iterator[Finding]:
    spans = []
    if "PRIVATE KEY" in text:
        spans += [found.span() for found in re.finditer(PRIVATE_KEY, text)]
        spans += [found.span() for found in re.finditer(KEY_TAIL, text) if found["end"]]
    for found in re.finditer(ENCODED_KEY, text):
        from base64 import b64decode

        if b"PRIVATE KEY" in b64decode(found[0][:60]):
            spans.append(found.span())
    return (Finding(start, end, "private_key", "PRIVATE KEY") for start, end in spans)
