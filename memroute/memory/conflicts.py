"""Whether a later statement repeats an earlier one, supersedes it, or can stand beside it.

A contradiction model alone calls "I have a dog" and "I have a cat" a conflict. So rules decide the clear
cases: another person, a denial, an attribute with one value. For the rest, that model's opinion is weighed with
whether the user signalled a change, how closely the topics match, and whether the attribute holds many values.
"""

import re
from collections.abc import Callable

from memroute.memory.claims import Claim
from memroute.memory.extraction import conditions
from memroute.text.vocabulary import stem
from memroute.text.words import is_cjk, words

# Chosen on the dev cases.
CONTRADICTION = 0.9
RELATED = 0.3  # cosine
# A logistic regression, from benchmarks/fit_conflicts.py. The threshold is at a probability of about 0.6.
WEIGHTS = {
    "contradicts_both_ways": 0.05,
    "contradicts_one_way": 0.94,
    "cosine": 2.57,
    "chinese": 1.5,
    "old_topic_shared": 1.08,
    "words_shared": 1.81,
    "same_subject": 0.42,
    "replaced": 0.75,
    "now": 1.16,
    "ended": 0.16,
    "event": 1.85,
    "other_amount": 0.54,
    "many_valued": -0.68,
    "other_attribute": -1.89,
}
THRESHOLD = 5.8
_MANY = re.compile(
    r"(?i)\b(?:have|own|got|like|love|enjoy|hate|speak|play|collect|learning|know|been|allergic|keep|read|watch)\b|喜欢|会|养|有|过敏"
)
_MANY_SLOTS = frozenset(
    map(stem, ["friend", "hobby", "sister", "brother", "cousin", "colleague", "pet", "goal", "allergy"])
)
_ONE_VALUE = re.compile(
    r"favourit|prefer|main|primari|default|current|usual|size|number|major|budget|deadlin|pronoun|偏|号|码"
)
_QUALIFIERS = frozenset(
    map(
        stem,
        [
            "work",
            "personal",
            "home",
            "office",
            "business",
            "backup",
            "school",
            "holiday",
            "summer",
            "private",
            "工",
            "私",
        ],
    )
)
_STATING = frozenset(
    map(
        stem,
        [
            "live",
            "based",
            "home",
            "work",
            "employer",
            "employed",
            "name",
            "called",
            "named",
            "years",
            "allergy",
            "allergic",
            "住",
            "家",
            "叫",
            "名",
            "字",
            "工",
            "作",
            "上",
            "班",
        ],
    )
)

Contradiction = Callable[[str, str], float]


def repeats(new: Claim, old: Claim) -> bool:
    alike = (new.owner, new.negative, new.current, new.quantities, new.days, new.attributes)
    if alike != (old.owner, old.negative, old.current, old.quantities, old.days, old.attributes):
        return False
    if new.attributes or all("allerg" in claim.text.lower() for claim in (new, old)):
        return new.topic - _STATING == old.topic - _STATING and _order(new) == _order(old)
    return (new.topic, new.verbs) == (old.topic, old.verbs) and bool(new.topic) and _order(new) == _order(old)


def supersedes(new: Claim, old: Claim, cosine: float, contradiction: Contradiction, *, safety: bool) -> bool:
    """A `safety` fact, such as an allergy, goes only when the user speaks of that very thing."""
    verdict = by_rule(new, old, contradiction, safety=safety)
    if verdict is not None or (cosine < RELATED and not new.topic & old.topic):
        return bool(verdict)
    return sum(WEIGHTS[name] * value for name, value in evidence(new, old, cosine, contradiction).items()) > THRESHOLD


def by_rule(new: Claim, old: Claim, contradiction: Contradiction, *, safety: bool) -> bool | None:
    """None where no rule decides."""
    if not (new.current and old.current):
        return False
    if (
        new.ended
        and new.core
        and new.core <= old.topic
        and re.search(r"(?i)died|passed|put down|rehomed|死|去世", new.text)
    ):
        return not new.owner or old.owner == new.owner or "have" in old.verbs
    if new.owner != old.owner or (new.subject - old.subject and old.subject - new.subject):
        return False
    if new.negative != old.negative and _takes_back(new, old, contradiction, safety=safety):
        return True
    if new.added:
        return False
    if _has_another_amount(new, old) and (not safety or "take" in old.verbs):
        return True
    if safety or (new.negative and not new.ended) or (old.negative and not old.attributes):
        return False
    if new.attributes & old.attributes:
        return (new.has_value or new.negative) and _sets_attribute(new, old)
    if new.slot and new.slot == old.slot and _fills_slot(new, old):
        return True
    if (
        (new.replaced or new.ended)
        and new.former
        and new.former <= old.topic
        and "like" not in old.verbs
        and not new.subject - old.subject
    ):
        return True
    return None if new.signals_change or len(new.topic & old.topic) > 1 else False


def evidence(new: Claim, old: Claim, cosine: float, contradiction: Contradiction) -> dict[str, float]:
    shared, chinese = new.topic & old.topic, is_cjk(old.text)
    # The contradiction model reads only English.
    forwards, backwards = (
        (0.0, 0.0) if chinese else (contradiction(old.text, new.text), contradiction(new.text, old.text))
    )
    return {
        "contradicts_both_ways": min(forwards, backwards),
        "contradicts_one_way": max(forwards, backwards),
        "cosine": 0.0 if chinese else cosine,
        "chinese": chinese,
        "old_topic_shared": len(shared) / max(len(old.topic), 1),
        "words_shared": min(len(shared), 4) / (4 if chinese else 2),
        "same_subject": bool(old.subject) and old.subject <= new.topic,
        "replaced": new.replaced,
        "now": new.now,
        "ended": new.ended,
        "event": new.event,
        "other_amount": bool(new.quantities | new.days and old.quantities | old.days)
        and new.quantities | new.days != old.quantities | old.days,
        "many_valued": bool(_MANY.search(old.text)),
        "other_attribute": bool(new.attributes or old.attributes),
    }


def _takes_back(new: Claim, old: Claim, contradiction: Contradiction, *, safety: bool) -> bool:
    """One affirms what the other denies or ends."""
    denial, other = (new, old) if new.negative else (old, new)
    if not denial.core or not denial.core <= other.topic:
        return False
    if safety:
        # "I gave up peanuts" agrees with the allergy. Only a medicine may be stopped without naming a condition.
        medicine = "take" in old.verbs and re.search(r"(?i)\b(?:stopped|off|no longer|any ?more)\b|停|不.+了", new.text)
        return bool(medicine or (conditions(new.text) & conditions(old.text) and "left" not in new.text))
    if denial.core == other.core and denial.verbs == other.verbs:
        return True
    if not new.signals_change:  # "I don't like tea" leaves "I like green tea" in doubt
        return denial.verbs == other.verbs and denial.core == other.topic
    if "have" in denial.verbs and "like" in other.verbs:
        return False
    return (
        new.ended
        or denial.verbs == other.verbs
        or is_cjk(new.text)
        or contradiction(old.text, new.text) >= CONTRADICTION
    )


def _has_another_amount(new: Claim, old: Claim) -> bool:
    """The same thing with another number, time or day."""
    numbers = new.quantities and old.quantities and not old.quantities <= new.quantities
    days = new.days and old.days and new.days != old.days and (new.signals_change or new.slot)
    if not (numbers or days) or not (shared := new.topic & old.topic) or new.attributes != old.attributes:
        return False
    if new.days != old.days and not days:
        return False
    if new.signals_change:
        return 2 * len(shared) > min(len(new.topic), len(old.topic)) and not _named_apart(new, old)
    return new.topic == old.topic and not re.search(r"(?i)\b(?:an? \d|\w+ed|ran|went|read)\b|一[只个辆台]", new.text)


def _sets_attribute(new: Claim, old: Claim) -> bool:
    if new.attributes & old.attributes & {"email", "phone number", "address"}:
        mine, theirs = new.topic & _QUALIFIERS, old.topic & _QUALIFIERS
        return mine == theirs or (not mine and new.signals_change)
    if new.attributes & old.attributes & {"reply tone", "reply length"} and all(" my " in c.text for c in (new, old)):
        return bool(new.topic & old.topic)  # "my emails" are not "my text messages"
    if (
        new.attributes & old.attributes == {"name"}
        and new.slot != old.slot
        and (new.slot or old.slot or "name") != "name"
    ):
        return False  # the names of two things
    return not (
        new.topic - _STATING < old.topic - _STATING
        and not new.signals_change
        and not new.quantities
        and not new.negative
    )


def _fills_slot(new: Claim, old: Claim) -> bool:
    """Both say "my X is …". That is a change if X has one value, or if the values are of one sort."""
    if _MANY_SLOTS.intersection((new.slot or "").split()) and not _ONE_VALUE.search(new.slot or ""):
        return False
    if _ONE_VALUE.search(new.slot or "") or re.search("最喜欢|最爱", new.text):
        return True
    return _sort(new.value) == _sort(old.value) != "" or (new.replaced and not new.owner)


def _sort(value: str) -> str:
    if re.search(r"\d|day\b", value):
        return "amount"
    if re.search(
        r"(?i)\b(?:red|blue|green|black|white|gr[ae]y|yellow|brown|blonde?|pink|purple)\W*(?:now\W*)?$|色", value
    ):
        return "colour"
    return "name" if re.fullmatch(r"(?:now )?(?:an? |the )?(?:\w+ )?[A-Z][\w. -]*\W*", value) else ""


def _named_apart(new: Claim, old: Claim) -> bool:
    """Each has a word that the other lacks, in a like sentence: "two cats" and "three dogs"."""
    return bool(new.topic - old.topic and old.topic - new.topic) and not new.replaced


def _order(claim: Claim) -> list[str]:
    """ "I prefer tea to coffee" is not "I prefer coffee to tea"."""
    return [stem(word) for word in words(claim.text) if stem(word) in claim.topic - _STATING or word == "from"]
