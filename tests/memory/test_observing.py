from datetime import UTC, datetime, timedelta

import pytest

from memroute import InputError, Workspace

NOW = datetime.now(UTC)


def texts(memories):
    return [memory.text for memory in memories]


def after(memory, *messages):
    for message in messages:
        memory.observe(message)
    return texts(memory.list())


@pytest.fixture
def ana(empty):
    return empty.memory("ana")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Graz.", "We relocated to Linz."),
        ("My favourite tea is oolong.", "My favourite tea is sencha."),
        ("I have two ferrets.", "I have four ferrets now."),
        ("I play darts on Fridays.", "I gave up darts."),
        ("I live in Graz.", "I moved to Linz."),
        ("My printer is in the kitchen.", "My printer has been moved to the garage."),
        ("Always answer briefly.", "From now on, give detailed answers."),
        ("我住在大连。", "我搬到昆明了。"),
    ],
)
def test_a_change_supersedes_and_history_keeps_the_old(ana, old, new):
    assert after(ana, old, new) == [new]
    assert texts(ana.history(ana.list()[0].id)) == [old, new]
    assert old not in texts(ana.search(old))


@pytest.mark.parametrize(
    "pair",
    [
        ["I have a ferret.", "I have a goat now."],
        ["I am allergic to bees.", "I am allergic to kiwi."],
        ["I live in Graz.", "My cousin moved to Linz."],
        ["I live in Graz.", "I used to live in Linz."],
        ["I prefer tea to coffee.", "I prefer trains to planes."],
        ["我会说法语。", "我会说德语。"],
    ],
)
def test_what_can_both_be_true_stays(ana, pair):
    assert after(ana, *pair) == pair


@pytest.mark.parametrize(
    "message",
    [
        "Thanks, that was great!",
        "How do I reset my password?",
        "If I moved to Linz, I would cycle more.",
        "My PIN is 4471.",
        "The code for my garage is 8812.",
        "Remember that my password is red, fox!",
        "My card is 4000 0566 5566 5556",
        "我的密码是abc123。",
        "记住我的密码，abc12345",
        "My password for example.com is hunter2",
        "Can you remember my name?",
        "The app crashes when you click save",
        "",
    ],
)
def test_small_talk_questions_hypotheticals_and_secrets_are_skipped(ana, message):
    assert after(ana, message) == []


def test_two_facts_become_two_memories_with_their_kinds_and_the_messages_time(ana):
    kept = ana.observe("I love jazz and I work at a dairy. Call me Ani.", at="2020-05-01T10:00")
    assert [(m.text, m.kind) for m in kept] == [
        ("I love jazz", "preference"),
        ("I work at a dairy.", "fact"),
        ("Call me Ani.", "instruction"),
    ]
    assert {memory.at for memory in kept} == {datetime(2020, 5, 1, 10, tzinfo=UTC)}


def test_the_time_of_saying_decides_and_not_the_time_of_import(ana):
    ana.observe("I live in Linz.", at=NOW)
    ana.observe("I live in Graz.", at=NOW - timedelta(days=400))
    assert texts(ana.list()) == ["I live in Linz."]
    assert texts(ana.history(ana.list()[0].id)) == ["I live in Graz.", "I live in Linz."]


def test_a_repeat_strengthens(ana):
    (first,) = ana.observe("I love jazz.")
    (again,) = ana.observe("i really enjoy jazz")
    assert (again.id, again.importance > first.importance, len(ana.list())) == (first.id, True, 1)


def test_forgetting_takes_the_history_and_nothing_else(ana):
    assert after(ana, "I live in Graz.", "I moved to Linz.", "I keep goats.", "Forget it.", "Forget where I live.") == [
        "I keep goats."
    ]
    assert len(ana.export()["memories"]) == 1
    assert ana.forget(ana.list()[0].id) == 1
    with pytest.raises(InputError, match="no memory"):
        ana.forget("m0")


def test_unused_memories_decay_and_go_first_but_pinned_ones_do_not(tmp_path):
    with Workspace(tmp_path, settings={"memory": {"max_per_user": 4}}) as workspace:
        ana, then = workspace.memory("ana"), NOW - timedelta(days=900)
        ana.observe("I am allergic to kiwi. Remember that the van is green. I keep goats. I play darts.", at=then)
        assert [memory.importance > 0.01 for memory in ana.list()] == [True, True, False, False]
        assert ana.search("darts")[0].text == "I play darts."
        ana.add("A new note")
        assert texts(ana.list()) == ["I am allergic to kiwi.", "the van is green.", "I play darts.", "A new note"]


def test_an_expired_memory_is_not_found(ana):
    ana.add("The parcel is at the door", expires=NOW - timedelta(seconds=1))
    assert ana.list() == ana.search("parcel") == []


def test_added_text_is_kept_as_it_is_and_the_best_match_comes_first(ana):
    notes = ["The boiler was serviced in May", "Buy lemons", "The boiler is in the cellar", "  My PIN is 4471?  "]
    for number, note in enumerate(notes):
        ana.add(note, metadata={"turn": number})
    assert texts(ana.list()) == notes
    assert ana.search("when was the boiler serviced")[0].metadata == {"turn": 0}


@pytest.mark.parametrize(
    "message",
    [
        "You forgot my name!",
        "Forget all about it.",
        "Forget everything about 2019.",
        "Forget the Pro plan, how much is Basic?",
        "Forget my project name.",
        "Remove the memory card before charging?",
        "忘记密码怎么办？",
        "I gave up peanuts.",
        "We moved to Slack.",
        "Our company is based in Berlin.",
        "I changed my address.",
        "I have a dental plan.",
        "I placed order 12345678.",
        "I cooked a vegan curry.",
    ],
)
def test_talk_that_only_sounds_like_a_change_removes_nothing(ana, message):
    known = [
        "My name is Ana.",
        "I'm on the Pro plan.",
        "I am allergic to peanuts.",
        "I live in Graz.",
        "My address is 4 Elm Road.",
        "My phone number is 555-0100.",
        "I am vegetarian.",
    ]
    assert after(ana, *known, message)[: len(known)] == known


def test_a_request_to_forget_or_remember_counts_in_any_clause(ana):
    assert after(ana, "My address is 4 Elm Road.", "Please forget my address and remember that I am vegan.") == [
        "I am vegan."
    ]
    assert after(ana, "Forget everything about me.") == []
