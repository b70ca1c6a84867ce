import pytest

from memroute.text.alignment import align
from memroute.text.comparison import compare
from memroute.text.matching import holds, token_f1
from memroute.text.vocabulary import Vocabulary


@pytest.mark.parametrize(
    ("reply", "answer", "right"),
    [
        ("It is in THE Netherlands.", "netherlands", True),
        ("It costs $1.50.", "1.50", True),
        ("It costs $1.50.", "$150", False),
        ("It costs $1.50.", "50", False),
        ("We use C#", "C++", False),
        ("We use C++", "C", False),
        ("-5 degrees", "5", False),
        ("3-5 days", "5 days", True),
        ("Parisian", "Paris", False),
        ("首都是北京。", "北京", True),
        ("Grade A", "A", True),
    ],
)
def test_a_reply_holds_an_answer_as_whole_words(reply, answer, right):
    assert holds(reply, answer) is right


def test_token_f1_ignores_articles():
    assert token_f1("the red bike", "a red car") == 0.5


@pytest.mark.parametrize(
    ("output", "source", "original"),
    [
        ("5 °C", "Keep it at <5 °C, always.", "<5 °C"),
        ("500", "It was 1500 before. The fee is ₹500.", "₹500"),
        ("So Paulo", "The office (São Paulo) is new.", "São Paulo"),
        ("ukasz Kubica", "Ask Łukasz Kubica.", "Łukasz Kubica"),
        ("C:Datalogs", r"Logs are in C:\Data\logs.", r"C:\Data\logs"),
        ("Berlin", "The office is in Paris.", None),
    ],
)
def test_a_readers_output_gets_the_sources_characters_back(output, source, original):
    found = align(output, source, "")
    assert (found and found[0]) == original


@pytest.mark.parametrize(
    ("question", "fact", "conflict"),
    [
        ("what does the basic plan cost", "What does the Pro plan cost?", True),
        ("Where was Julian Marsh born?", "Where was Julia Marsh born?", True),
        ("Is version 3.1 supported?", "Is version 3.10 supported?", True),
        ("What is not covered?", "What is covered?", True),
        ("Trains from Oslo to Bergen?", "Trains from Bergen to Oslo?", True),
        ("price of the pro plan", "What does the Pro plan cost?", False),
        ("whats the wifi password", "What is the Wi-Fi password?", False),
        ("Where is the Sao Paulo office?", "Where is the São Paulo office?", False),
        ("能不能退货", "可以退货吗", False),
    ],
)
def test_near_misses_conflict_and_rewordings_do_not(question, fact, conflict):
    found = compare(question, fact, [fact], Vocabulary([[fact]]), lambda word: False)
    assert bool(found.conflict) is conflict
