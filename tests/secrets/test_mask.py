"""What is a secret and what is not. Tokens are put together here, so that no scanner takes them for real."""

import pytest

from ccfind.secrets.mask import mask, masked

RANDOM = "q7Xk2LmZ9vB4nR8tW1cY6hJ3sD5fG0pAe2Uu"
LINE = (RANDOM + "+/" + RANDOM)[:64]
HEX, UUID = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b", "123e4567-e89b-42d3-a456-426614174000"
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
PREFIXES = "ghp_ github_pat_11A_ glpat- npm_ sk- sk-ant-api03- sk-proj- hf_ sk_live_ xoxb-1234- AIza ya29."
TOKENS = [
    *(prefix + RANDOM for prefix in PREFIXES.split()),
    "ghp_" + "a" * 36,
    f"glc_ab12cd34ef/{RANDOM}+a==",
    f"sntrys_{RANDOM}.{RANDOM}",
    f"acme_{RANDOM}",
    f"acme_live_{HEX}",
    f"dapi{HEX[:32]}",
    "AKIA" + RANDOM[:16].upper(),
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
    f"SG.{RANDOM[:22]}.{RANDOM}",
    f"123456789:AA{RANDOM[:33]}",
]


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_wherever_it_stands(token):
    for place in ["{}", "use {}.", "(`{}`)", '"a\\n{}\\n"', "鍵は{}です", "https://x.dev/?q={}&b=1"]:
        assert mask(place.format(token)) == place.format("[masked]")


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("postgres://app:{}@db:5432/shop", "hunter2"),
        ("DB_PASSWORD_PRODUCTION={}", "hunter2"),
        ("DB_PASSWORD_REPLICA_EU={}", "hunter22!"),
        ("CLIENT_SECRET_GOOGLE={}", RANDOM),
        ("stripeSecretForShop = '{}'", HEX),
        ("API_KEYS={}", f"{RANDOM},{HEX}"),
        ('api_keys = ["{0}", "{0}"]', RANDOM),
        ('openai_key = "{}"', HEX),
        ('{{"auths": {{"a.io": {{"auth": "{}"}}}}}}', "dXNlcjpwYXNz"),
        ("Passwort: {}", "geheim123"),
        ("Das Kennwort ist {} und", "geheim123"),
        ("密码：{}，谢谢", "abc12345"),
        ("パスワードは{}です", RANDOM),
        ("Пароль от базы: {}", "Zima2024!"),
        ("mot de passe : {}", RANDOM),
        ("the password for the admin is {}", "hunter22"),
        ("gh secret set DEPLOY_TOKEN -b {}", "swordfish"),
        ("gh secret set X --repo a/b --body '{}'", "two words"),
        ("echo {} | docker login --password-stdin", "swordfish"),
        ("process.env.JWT_SECRET || '{}'", RANDOM),
        ('os.environ.get("DB_PASSWORD") or "{}"', "swordfish"),
        ("User name,Password,Link\nbob,{},https://a.io", "Tr0ub4dor&3"),
        ("Access key ID,Secret access key\nid,{}\n", RANDOM + "/a+b"),
        ("| password | {} |", "hunter22"),
        ('["sshpass", "-p", "{}", "ssh"]', "swordfish"),
        ('{{"name": "DB_PASSWORD", "value": "{}"}}', "swordfish"),
        ('<add key="Password" value="{}"/>', "swordfish"),
        ("redis://:{}@cache", "p@ss:w0rd"),
        ("amqp://app:{}@queue/a", "a/b+c="),
        ("git clone https://{}@example.com/a.git", RANDOM),
        ("https://hooks.slack.com/services/{}", f"T0001/B0001/{RANDOM}"),
        ("curl -s -u admin:{} https://example.com", "letmein"),
        ("mysql -u root -p{} shop", "letmein"),
        ("docker login -u ci -p {} example.com", "letmein"),
        ("redis-cli -h db -a {} ping", "letmein"),
        ("-H 'Authorization: Bearer {}'", HEX),
        ('{{"Authorization": "Basic {}"}}', "dXNlcjpwYXNz0A=="),
        ("Cookie: {}\nHost: a", f"sid={HEX}; theme=dark"),
        ("export DB_PASSWORD={}\nDB_HOST=db", "swordfish"),
        ("PGPASSWORD={} psql", "$ecr3t!x"),
        ("DB_PASS='{}'", "a#b$c&d"),
        ('PASSPHRASE="{}"', "Correct horse battery"),
        ("${{DB_PASSWORD:-{}}}", "postgres"),
        ("  password: {}\n  port: 1", "hunter2"),
        ("  password: {}", "correcthorsebattery"),
        ("**Password:** `{}`", "Tr0ub4dor&3"),
        ('{{\\"password\\": \\"{}\\"}}', "letmein"),
        ('{{"password": "{}"}}', 'let\\"me'),
        ("Server=db;Password={};User=sa", "Passw0rd!"),
        ("login --password {} --verbose", "hunter2"),
        ("aws_secret_access_key = {}", f"wJal/{RANDOM[:30]}+K"),
        ("API_KEY={}", HEX),
        ("HEROKU_API_KEY: {}", UUID),
        ("MAILGUN_KEY={}", RANDOM),
        ("const clientSecret = '{}';", RANDOM),
        ('api_key: str = "{}"', RANDOM),
        ("x-api-key: {}", RANDOM),
        ("aws_secret_access_key = {}", f"/{RANDOM}"),
        ("my API key is {}.", RANDOM),
        ("the password is {}", "hunter2!"),
        ("password: '{}'", "S3cr3t pass"),
        ("SECRET_KEY='{}'", "(a#b$c(d)e*f+g=h1j2k3l4m5n6"),
        ("API_TOKEN: {}", "abcdefghijklmnopqrstuvwxyz"),
        ("client_secret: {}", "abc-def-ghi-123"),
        ('api_key = "{}"', "abcdefghijklmnop"),
        ("<password>{}</password>", "Secr3t!pw"),
        ("machine example.com login me password {}", "s3cr3tpw"),
        ('setenv("API_KEY", "{}")', RANDOM),
        ("ENV API_KEY {}", RANDOM),
        ("- name: DB_PASSWORD\n  value: {}", "hunter2"),
        ("CREATE USER a WITH PASSWORD '{}';", "letmein"),
        ("DB_PASSWORD={}", "Summer.Time(2024)x"),
        ("DISCORD_TOKEN={}", f"MTIzNDU2.GaBcDe.{RANDOM}"),
        ("apiKeyValue = '{}'", RANDOM),
        ('const apiKey =\n  "{}";', RANDOM),
        ('SECRET_KEY = (\n    "{}"\n)', RANDOM),
        ("  token: >-\r\n    {}\r\n  port: 1", f"{RANDOM}=="),
        ("login --token \\\n  {} \\\n  --verbose", HEX),
        ("Here is my API key:\n\n```\n{}\n```", RANDOM),
        ("{}", f"{BEGIN}\nabc123\n{END}"),
        ("/cb?access_token={}&state=1", RANDOM),
        ("//registry.example.com/:_authToken={}", UUID),
        ('"token": "{}", "a": 1', RANDOM * 40),
        ("key:\n{}\ndone", f"{BEGIN}\n{LINE}\n{LINE}\nAb==\n{END}"),
        ('"{}\\n",', f"{BEGIN}\\n{LINE}\\nAb==\\n{END}"),
        ("{}", f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n{LINE}\n{END}"),
        ("1→{}\n[cut short]", f"{BEGIN}\n     2→{LINE}\n     3→{LINE[:30]}"),
        ("$ tail id_rsa\n{}\n", f"{LINE}\n{LINE}\nAb==\n{END}"),
    ],
)
def test_a_secret_goes_and_its_surroundings_stay(place, secret):
    assert mask(place.format(secret)) == place.format("[masked]")
    assert mask(place.format("[masked]")) == place.format("[masked]")


def test_the_secret_after_an_aws_id():
    assert mask(f"bob,AKIA{RANDOM[:16].upper()},{RANDOM}/a+b") == "bob,[masked],[masked]"


@pytest.mark.parametrize(
    "shape",
    [
        lambda v: ["mysql", "--password", v],
        lambda v: ["curl", "-u", f"bob:{v}"],
        lambda v: {"command": "redis-cli", "args": ["-a", v]},
        lambda v: {"env": [{"value": v, "name": "DB_PASSWORD"}]},
        lambda v: {"ParameterKey": "DbPassword", "ParameterValue": v},
        lambda v: {"element": "Password field", "text": v},
        lambda v: {"password": {"value": v}},
        lambda v: [["DB_PASSWORD", v]],
    ],
)
def test_structured_input_keeps_its_shape(shape):
    assert masked(shape("swordfish")) == shape("[masked]")


def test_colour_does_not_hide_a_secret():
    assert mask(f"\x1b[31mghp_\x1b[m{RANDOM} ok") == "[masked] ok"


@pytest.mark.parametrize(
    "text",
    [
        f"commit {HEX}, session {UUID}, sha512-{LINE}==",
        f'cache_key = "{HEX}"; key: {UUID}; PUBLIC_KEY={RANDOM}; nextPageToken: "{RANDOM}"',
        f"toolu_01{RANDOM} ses_{RANDOM} TOKEN_FILE={RANDOM} PASSWORD_MIN_LENGTH=12345678 Passwort: vergessen",
        "\x1b[31mred\x1b[m npm_config_registry hf_hub_download sk-learn-models risk-assessment2024",
        "password = request.form['password']; token = get_token(user); secret = self.config.secret",
        "def login(password: str, token: Optional[str] = None, api_key=api_key, max_tokens=100000):",
        "privateKey: Uint8Array, signingKey: ed25519Seed, password: hashedPassword,",
        'API_KEY=$API_KEY TOKEN="${{ secrets.TOKEN }}" SECRET=$(cat s) API_KEY=<key> TOKEN=your-token',
        'SECRET_KEY = os.environ["SECRET_KEY"]; if password == other_value1: pass',
        '"password=" + password + "\\n"; label = {"password": "Enter your password"}',
        "PWD=/home/me/shop PRIVATE_KEY=~/.ssh/id_ed25519 CREDENTIALS=config/google2024.json",
        "https://example.com:8080/@scope/pkg ssh://git@example.com:22/a https://u:${PASS}@h",
        "the --password option takes a password: anything goes. --- PASS: TestLogin2Factor (0.01s)",
        f"API_KEY=\nCOMMIT={HEX}\npassword:\n  type: string\nconst token =\n  await sign2FaV2Jwt4User(a);",
        "Authorization: Bearer $TOKEN; docker run -u 1000:1000; mkdir -pv a",
        f'if pem.startswith("{BEGIN}"):',
        f"-----BEGIN CERTIFICATE-----\n{LINE}\n-----END CERTIFICATE-----",
    ],
)
def test_hashes_ids_and_code_stay(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        "sk-",
        "eyJ",
        "token=",
        'key:"',
        "password=$",
        "://a:",
        "://a:b@",
        "curl -u ",
        "Cookie: a",
        BEGIN,
        "ab_",
        "key,\n",
    ],
)
def test_a_long_repetition_takes_no_quadratic_time(piece):
    """At this size, that would stall the run."""
    text = f"{END} {piece * (300_000 // len(piece))}\n"
    assert mask(f"{text}\nghp_{RANDOM}").endswith("\n[masked]")
