"""Recognising passwords, card numbers and keys, which are never kept."""

import re

_NOUN = r"""\b(?:pass(?:word|code|phrase|wd)|pwd|pw|pin|cvv|cvc|ssn|iban|otp|seed\ phrase|recovery\ (?:code|phrase|key)
    |(?:api|secret|private|access|ssh|licen[cs]e)[\ _-]?key|secret|token|credential|login|combination
    |(?:security|verification|access|door|alarm|backup|2fa|auth\w*)\ (?:code|answer)
    |(?:card|account|passport|routing|social\ security|national\ insurance|licen[cs]e)\ (?:number|no))s?\b"""
_CHINESE_NOUN = "(?:密码|口令|密钥|验证码|卡号|身份证|护照号|助记词|密保|安全码|门禁码|取款码)"
_MENTIONED = re.compile(f"{_NOUN}|{_CHINESE_NOUN}", re.IGNORECASE | re.VERBOSE)
_STATED = re.compile(
    rf"""{_NOUN}(?:(?:[^.;?]|\.(?=\w)){{0,80}}?(?:\b(?:is|was|are|to|as)\b|[:=]|['’]s)\s*\S|\s+(?:\w+\s+){{0,2}}\S*\d)
    |\b(?:is|as)\ (?:my|the|our)\ (?:\w+\ )?(?:password|pin|passcode)\b
    |(?<!zip\ )(?<!post\ )(?<!postal\ )(?<!area\ )(?<!error\ )(?<!promo\ )\b(?:code|key|combo|pass|passkey|keycode)\b
        [^.;?]{{0,40}}?(?:\bis|[:=]|['’]s)\s*\S*\d\S\S
    |\b(?:maiden\ name|security\ question|mnemonic)\b
    |\b(?:log|sign)\ ?[io]n\b[^.;?]{{0,40}}\b(?:with|using)\ [^\s@]*\d[^\s@]*(?!\S)
    |{_CHINESE_NOUN}.{{0,6}}(?:[是为:：成]|[A-Za-z0-9]{{4}})""",
    re.IGNORECASE | re.VERBOSE,
)
_SHAPED = re.compile(
    r"""(?<![\d+])(?:\d[ .-]?){13,19}(?!\d)                      # a card or identity number
    |\b\d{3}-\d\d-\d{4}\b
    |\b(?:sk|pk|rk|gh[pousr]|xox\w|hf|glpat)[-_][\w-]{10,}|\bAKIA\w{12,}|-----BEGIN
    |(?<![\w/.@+=-])(?=[\w+=-]*\d)(?=[\w+=-]*[A-Za-z])[A-Za-z0-9+=_-]{24,}
    |://[^\s/:]+:[^\s/@]+@""",
    re.VERBOSE,
)
_CREDENTIAL = re.compile(r"[A-Za-z][_!@#$%-]?\d|\d{4}|^(?i:mine|it) ?(?:is|['’]s)\b")


def has_secret(text: str) -> bool:
    return bool(_STATED.search(text) or _SHAPED.search(text))


def mentions_secret(text: str) -> bool:
    return bool(_MENTIONED.search(text))


def looks_like_credential(text: str) -> bool:
    """It counts only in a message that mentions a secret: "I have a new password. Mine is hunter2."."""
    return bool(_CREDENTIAL.search(text))


def may_hold_secret(message: str) -> bool:
    """ "Why is my password too short to use?" is a question worth logging. One with a value in it is not."""
    if _SHAPED.search(message) or (mentions_secret(message) and looks_like_credential(message)):
        return True
    return any(
        has_secret(part)
        for part in re.split(r"(?<=[.!?。！？])\s", message)
        if not re.match(r"(?i)(?:how|what|where|can|why|when)\b", part)
    )
