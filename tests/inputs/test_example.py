from pathlib import Path

import memroute
from memroute.inputs import find_documents, load_documents, load_facts, load_questions

EXAMPLE = Path(memroute.__file__).parent / "cli" / "example"


def test_every_answer_that_the_demo_expects_is_in_its_facts_or_documents():
    texts = [fact.answer for fact in load_facts(EXAMPLE / "faq.csv")]
    for id, path in find_documents(EXAMPLE / "docs"):
        texts += [section.text for section in load_documents(path, id)[0].sections]
    for question in load_questions(EXAMPLE / "questions.csv"):
        assert all(answer.lower() in "\n".join(texts).lower() for answer in question.answers), question
