"""Recognising passwords, card numbers and keys, which are never kept."""

import re

_NAMED = re.compile(
    r"""\b(?:pass(?:word|code|phrase|wd)|pwd|pw|pin|cvv|cvc|ssn|iban|otp|seed\ phrase|recovery\ (?:code|phrase|key)
        |(?:api|secret|private|access|ssh|licen[cs]e)[\ _-]?key|secret|token|credentials?|combination
        |(?:security|verification|access|door|alarm|backup|2fa|auth\w*)\ (?:code|answer)
        |(?:card|account|passport|routing|social\ security|national\ insurance|licen[cs]e)\ (?:number|no))\b
        (?:[^,.;?]{0,40}?(?:\b(?:is|was|are|to|as)\b|[:=]|['’]s)\s*\S|\s+(?:\w+\s+){0,2}\S*\d)
    |\b(?:is|as)\ (?:my|the|our)\ (?:\w+\ )?(?:password|pin|passcode)\b
    |(?:密码|口令|密钥|验证码|卡号|身份证|护照号|助记词).{0,6}(?:[是为:：成]|\w{4})""",
    re.IGNORECASE | re.VERBOSE,
)
_SHAPED = re.compile(
    r"""(?<![\d+])(?:\d[ -]?){13,19}(?!\d)                      # a card or identity number
    |\b\d{3}-\d\d-\d{4}\b
    |\b(?:sk|pk|rk|gh[pousr]|xox\w|hf|glpat)[-_][\w-]{10,}|\bAKIA\w{12,}|-----BEGIN
    |(?<![\w/.@-])(?=[\w+=-]*\d)(?=[\w+=-]*[A-Za-z])[A-Za-z0-9+=_-]{24,}
    |://[^\s/:]+:[^\s/@]+@""",
    re.VERBOSE,
)


def has_secret(text: str) -> bool:
    return bool(_NAMED.search(text) or _SHAPED.search(text))
