"""The kind of a question: factual, reasoning, time-sensitive or personal."""

import re
from typing import Literal

from memroute.text.words import fold

Kind = Literal["factual", "reasoning", "time-sensitive", "personal"]

# "How do I reset my password?" asks for a procedure that is the same for everyone.
_PROCEDURE = re.compile(
    r"^\W*(?:how (?:do|can|should|could|would|to)\b|where (?:can|should)\b|what (?:should|do|can) i do\b"
    r"|what (?:happens|if)\b|(?:can|could|may) i\b"
    r"|am i (?:allowed|able|eligible|entitled)|where do i (?!live|work|study))|怎么|如何|怎样|能不能|可以.*吗"
)
_PERSONAL = re.compile(
    r"\b(?:what|which|who|where|when|how (?:old|many|much))\b.{0,30}?\b(?:am i|was i|did i|have i)\b"
    r"|\b(?:what|who|when|where|how old)(?:'s|’s| is| are| was| were) my\b"
    r"|\bdo i (?:like|love|prefer|hate|live|work|study|own|speak|drink|eat|use|drive|earn|usually|have(?! to))\b"
    r"|\bdoes my \w+ (?:like|live|work|study)\b|\b(?:am i|did i)\b|\babout me\b|\bdo you (?:remember|know my)\b"
    r"|\b(?:where|what|who|which \w+) i (?:live|work|like|am|have|use|drive|said|told)\b|^is my\b"
    r"|\bremind me (?:what|where|which|who|when)\b"
    r"|我(?:的|家)?.{0,6}(?:叫什么|是什么|是谁|是哪|是多少)|我.{0,3}(?:住|喜欢|对什么|用的|在哪)|记得我"
)
_TIME_SENSITIVE = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|now|current(?:ly)?|latest|newest|recent(?:ly)?|at the moment"
    r"|(?:this|next|last) (?:week(?:end)?|month|year|quarter|season))\b"
    r"|今天|今年|明天|昨天|现在|目前|最新|最近|本[周月]"
)
_REASONING = re.compile(
    r"\b(?:why|compared?|difference|versus|vs|than|in total|altogether|both|what if|explain)\b"
    r"|\b(?:which|who)\b.*\bor\b|为什么|区别|比较|一共"
)


def kind_of(question: str) -> Kind:
    text = fold(question)
    if _PERSONAL.search(text) and not _PROCEDURE.search(text):
        return "personal"
    if _TIME_SENSITIVE.search(text):
        return "time-sensitive"
    return "reasoning" if _REASONING.search(text) else "factual"


def is_general(question: str) -> bool:
    """Whether the answer is surely the same for everyone, and stays so. This errs towards no."""
    text = fold(question)
    own = re.search(r"\b(?:i|my|me|mine)\b|我", text) and not _PROCEDURE.search(text)
    return not (own or re.search(r"\d{5}|@", text) or _TIME_SENSITIVE.search(text))
