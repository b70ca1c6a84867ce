"""What a spreadsheet displays for a value, in the number formats where that is sure."""

import re
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal

_LITERAL = r'"[^"]*"|\\.|[_*].|\[\$[^\]]*\]|[$€£¥₹%() +-]'
_NUMBER = re.compile(
    rf"(?P<before>(?:{_LITERAL})*)(?P<whole>[#,]*0*)(?:\.(?P<fixed>0+)(?P<optional>#*))?"
    rf"(?P<after>(?:{_LITERAL})*)"
)
_COLOUR = re.compile(r"\[(?:black|blue|cyan|green|magenta|red|white|yellow)\]", re.IGNORECASE)
# Other date formats follow the locale of whoever opens the file.
_MOMENTS = {
    "yyyy-mm-dd": "{0:%Y-%m-%d}",
    "yyyy-mm-dd hh:mm": "{0:%Y-%m-%d %H:%M}",
    "yyyy-mm-dd hh:mm:ss": "{0:%Y-%m-%d %H:%M:%S}",
    "h:mm": "{0.hour}:{0:%M}",
    "hh:mm": "{0:%H:%M}",
    "h:mm:ss": "{0.hour}:{0:%M:%S}",
    "hh:mm:ss": "{0:%H:%M:%S}",
}
_EXCEL_DIGITS = 15


def displayed(value: object, number_format: str) -> str | None:
    """The cell's text, or None where the format is not one that is rendered here."""
    if isinstance(value, str):
        return value.replace("_x000D_\n", "\n").replace("\r\n", "\n")  # _x000D_ is xlsx's escaped CR
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.{_EXCEL_DIGITS}g}"), number_format)
    template = _MOMENTS.get(number_format.lower().replace("\\", "").removesuffix(";@"))
    if template and isinstance(value, datetime if "%Y" in template else datetime | time):
        return template.format(value)
    return None


def _number(value: Decimal, number_format: str) -> str | None:
    if abs(value) >= 10**_EXCEL_DIGITS:
        return None  # Excel has already dropped digits
    if number_format.lower() in ("general", "@"):
        return f"{value:f}"
    # The sections are for positive, negative and zero values.
    sections = _COLOUR.sub("", number_format).split(";")
    index = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    parts = _NUMBER.fullmatch(sections[index])
    if not parts or not parts["whole"].endswith("0") or "[<" in number_format or "[>" in number_format:
        return None
    before, after = (re.findall(_LITERAL, parts[side]) for side in ("before", "after"))
    sign = "-" if value < 0 and index == 0 else ""
    digits = _digits(abs(value) * 100 ** (before + after).count("%"), parts)
    return (sign + "".join(map(_literal, before)) + digits + "".join(map(_literal, after))).strip()


def _digits(value: Decimal, parts: re.Match[str]) -> str:
    fixed, optional = len(parts["fixed"] or ""), len(parts["optional"] or "")
    rounded = value.quantize(Decimal(10) ** -(fixed + optional), ROUND_HALF_UP, Context(prec=300))
    whole, point, fraction = format(rounded, ",f" if "," in parts["whole"] else "f").partition(".")
    return whole.zfill(parts["whole"].count("0")) + point + fraction[:fixed] + fraction[fixed:].rstrip("0")


def _literal(token: str) -> str:
    if token[0] in "_*":  # padding
        return ""
    if token[0] == "[":  # a currency and its locale: [$€-407]
        return token[2:-1].partition("-")[0]
    return token[1:-1] if token[0] == '"' else token[-1]
