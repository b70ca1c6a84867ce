"""Words that embedders place side by side, though one in the other's place asks another question."""

from collections.abc import Sequence

from memroute.text.vocabulary import stem

# Each line is a set of alternatives. Words joined by a slash are the same alternative.
_ALTERNATIVES = """
    father/dad mother/mum/mom brother sister son daughter husband wife
    born/birth died/die/death
    before after
    minimum/min/lowest/smallest/shortest/cheapest maximum/max/highest/largest/longest
    first last
    open/opening close/closing
    start/begin end/finish/stop
    buy/purchase sell
    add/create remove/delete/revoke
    enable/activate disable/deactivate
    upgrade downgrade
    upload download
    import export
    increase/raise decrease/reduce/lower
    deposit withdraw/withdrawal
    send/outgoing receive/incoming
    arrive/arrival depart/departure
    domestic international
    front rear
    weekday weekend
    daily weekly monthly yearly/annual
    monday tuesday wednesday thursday friday saturday sunday
    spring summer autumn winter
    adult child/children
"""
_SETS = [[set(map(stem, side.split("/"))) for side in line.split()] for line in _ALTERNATIVES.strip().splitlines()]
_PARTICLES = {"in": "out", "out": "in", "on": "off", "off": "on", "up": "down", "down": "up"}
_REVERSING = ("un", "de", "dis", "non")
_CHARACTERS = ("开关", "买卖", "升降", "前后", "存取", "父母", "高低")


def opposed(asked: Sequence[str], known: Sequence[str]) -> str | None:
    """Says which word of `known` has its opposite in `asked`, if one has."""
    asked_stems, known_stems = ({stem(word): word for word in parts} for parts in (asked, known))
    new, old = asked_stems.keys() - known_stems.keys(), known_stems.keys() - asked_stems.keys()
    pairs = [
        (a, b)
        for a in sorted(new)
        for b in sorted(old)
        if any(a == prefix + b or b == prefix + a for prefix in _REVERSING if min(len(a), len(b)) > 3)
        or a + b in _CHARACTERS
        or b + a in _CHARACTERS
    ]
    for sides in _SETS:
        gained = [side & new for side in sides if side.isdisjoint(known_stems)]
        lost = [side & old for side in sides if side.isdisjoint(asked_stems)]
        pairs += [(min(a), min(b)) for a in gained for b in lost if a and b]
    # "check out" for "check in", but not "find out" for "in euros"
    for a in sorted(new):
        if _PARTICLES.get(a) in old and _neighbours(asked, a) & _neighbours(known, _PARTICLES[a]):
            pairs.append((a, _PARTICLES[a]))
    return f'it has "{asked_stems[pairs[0][0]]}" for "{known_stems[pairs[0][1]]}"' if pairs else None


def _neighbours(parts: Sequence[str], particle: str) -> set[str]:
    """The words just before a particle: its verb, or that verb's object."""
    return {stem(word) for n, part in enumerate(parts) if part == particle for word in parts[max(n - 1, 0) : n]} | {
        verb for verb in ("turn", "switch") if verb in parts
    }
