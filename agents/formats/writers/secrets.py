"""What keys and e-mail addresses look like. Every pattern takes time linear in the text."""

import re

# Where a word starts, also in JSON text, where `\n` puts a letter before it.
_START = r"(?:(?<![A-Za-z0-9])(?!(?<=\\)[nrt])|(?<=\\[nrt]))"
_NAMES = (
    r"(?:api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|passw(?:or)?d|token|private[_-]?key|access[_-]?key)"
)
_NAMING = ("key", "secret", "passw", "token")
_PASSWORD = r"pass(?:w(?:or)?d|phrase)"
_IS = r"\\{0,3}[\"']?[ \t]{0,20}+[:=][ \t]{0,20}+\\{0,3}"  # Also in JSON that is held in a string.

_VENDORS = (
    r"sk-[\w-]{16,}",  # OpenAI, Anthropic, OpenRouter and others
    r"[sr]k_(?:live|test)_\w{12,}",
    r"whsec_\w{16,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w.-]{20,}",
    r"gh[pousr]_\w{20,}",
    r"github_pat_\w{20,}",
    r"glpat-[\w-]{16,}",
    r"xox[a-z]-[\w-]{10,}",
    r"(?:hf|gsk|npm|r8)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx|tvly|pypi|nvapi)-[\w-]{30,}",
    r"lsv2_\w{20,}",
    r"SG\.[\w-]{16,}+\.[\w-]{16,}",
    r"hooks\.slack\.com/services/[\w/]{20,}",
    r"vpk_[\w-]{20,}",
    r"eyJ[\w-]{8,}+(?:\.[\w-]*+){0,4}",  # A JSON web token, or any other JSON object in base64
)

# A pattern's first group is the secret. The words tell quickly whether the pattern could match.
PATTERNS: tuple[tuple[str, tuple[str, ...], re.Pattern[str]], ...] = (
    (
        "key",
        ("-", "_", "akia", "asia", "aiza", "ya29", "eyj", "sg.", "slack"),
        re.compile(rf"{_START}({'|'.join(_VENDORS)})", re.A),
    ),
    (
        "key",
        ("private key",),
        re.compile(r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,60}-----|\Z))", re.S),
    ),
    ("key", ("bearer",), re.compile(r"bearer(?: |%20)((?=[a-z._~+/-]{0,64}\d)[\w.~+/=-]{12,})", re.I | re.A)),
    (
        "key",
        ("authorization",),
        re.compile(
            r"authorization\W{1,6}(?:basic|bearer|token|bot|(?:api-?)?key) ([\w.~+/=-]{8,})", re.I | re.A
        ),
    ),
    ("key", ("cookie:",), re.compile(r"cookie: ?([\w.-]{1,64}+=[^\r\n\"'\\]{6,})", re.I)),
    ("key", ("curl ",), re.compile(r" (?:-u|--user) [\"']?[^\s:]{0,64}+:([^\s\"'\\]{4,})")),
    ("key", ("key=", "sig"), re.compile(r"[?&](?:key|sig|(?:x-amz-)?signature)=([\w%.+/=-]{16,})", re.I)),
    ("key", _NAMING, re.compile(rf"--(?:[a-z]{{1,20}}-)?{_NAMES} [\"']?((?![-$<])[^\s\"'\\]{{6,}})")),
    # A variable as a shell or an env file sets it.
    (
        "key",
        (*_NAMING, "_pass", "_pwd"),
        re.compile(
            r"(?:_KEY(?:_BASE)?|_PASS|_PWD|SECRET|TOKEN|PASSWORD)=\\{0,3}[\"']?((?![$<])[^\s\"'\\]{6,})"
        ),
    ),
    # A password in quotes may have spaces, and the other kind of quote.
    *(
        ("key", ("pass",), re.compile(rf"{_PASSWORD}{_IS}{q}([^\s{q}\\),][^{q}\n]{{2,200}}?)\\*{q}", re.I))
        for q in "\"'"
    ),
    ("key", ("://",), re.compile(r"://[^\s/:@\"]{0,64}+:([^\s/@\"]{1,256}+)@")),
    ("key", _NAMING, re.compile(rf"{_NAMES}{_IS}[\"']([^\s\"'\\]{{6,}})", re.I)),
    # Unquoted, a value needs a digit, or every `token = next_token` in source code would go.
    (
        "key",
        _NAMING,
        re.compile(
            rf"{_NAMES}[ \t]{{0,20}}+[:=][ \t]{{0,20}}+((?=[^\s\"'\\&,;(]{{0,64}}\d)[^\s\"'\\&,;]{{6,}})",
            re.I,
        ),
    ),
    (
        "email",
        ("@", "%40"),
        re.compile(
            rf"{_START}([A-Za-z0-9À-ɏ_][A-Za-z0-9À-ɏ_.+'-]{{0,63}}+(?:@|%40)(?:[A-Za-z0-9À-ɏ-]{{1,63}}+\.){{1,8}}[A-Za-z]{{2,24}})"
        ),
    ),
)

# The name of a field whose whole value is a secret.
SECRET_FIELD = re.compile(rf"(?:{_NAMES}|{_PASSWORD}|authorization|cookie)$", re.I)
PASSWORD_FIELD = re.compile(rf"{_PASSWORD}$", re.I)  # It may hold a number.

_BASE64 = re.compile(r"(?:data:[\w/+.;=-]{0,100},)?[\w+/=-]{200,}", re.A)


def is_telling(key: str) -> bool:
    """Unlike a stand-in such as "string" or "changeme", it is that key wherever else it stands."""
    return len(key) >= (9 if key.isalpha() else 6)


def is_opaque(text: str) -> bool:
    """Encoded or encrypted data, which could hold anything."""
    is_mixed = len(text) >= 200 and not (text.islower() or text.isupper() or text.isdigit())
    return is_mixed and _BASE64.fullmatch(text) is not None
