"""A turn: answer with the user's memory, log the question, then offer the user's words to that memory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from memroute.conversation.user_memory import UserMemory
from memroute.inputs import MAX_QUESTION_CHARS, checked_text
from memroute.memory.extraction import Forget, extract
from memroute.records import Answer
from memroute.router.path import RouteChoice, Router
from memroute.store.question_log import QuestionLog
from memroute.text.followups import standalone
from memroute.text.kinds import is_general
from memroute.text.secrets import may_hold_secret
from memroute.text.words import is_cjk

SUMMARISED_QUESTIONS, SUMMARISED_CHARACTERS = 5, 80


@dataclass(frozen=True)
class Turns:
    router: Router
    log: QuestionLog

    def take(
        self, messages: Sequence[str], route: RouteChoice, memory: UserMemory | None, meant: Sequence[str] | None = None
    ) -> list[Answer]:
        """`meant` are the messages as questions that stand alone. Only the user's own words are observed."""
        answers = self.router.answer(meant or messages, route, memory.recall if memory else None)
        self.log.record(
            [answer for answer in answers if _may_be_logged(answer.question, memory)], memory.key if memory else None
        )
        if memory is None:
            return answers
        memory.used([source.id for answer in answers for source in answer.sources if source.kind == "memory"])
        return [
            replace(answer, remembered=tuple(one.text for one in memory.observe(message)))
            for answer, message in zip(answers, messages, strict=True)
        ]


class Chat:
    """A conversation. It resolves follow-ups, and leaves a short summary in the user's memory when closed."""

    def __init__(self, turns: Turns, memory: UserMemory | None) -> None:
        self._turns, self._memory = turns, memory
        self._previous: str | None = None
        self._topics: list[str] = []

    def ask(self, message: str) -> Answer:
        message = checked_text(message, "question", MAX_QUESTION_CHARS)
        question = standalone(message, self._previous)[:MAX_QUESTION_CHARS]
        (answer,) = self._turns.take([message], "auto", self._memory, [question])
        asking = question.endswith(("?", "？")) or answer.route != "abstain"
        if asking and not answer.remembered and not may_hold_secret(question):
            self._previous = question
            # A summary holds no personal detail, so "forget …" has nothing to find in it.
            self._topics += [question[:SUMMARISED_CHARACTERS]] * (
                is_general(question) and not re.search(r"(?i)\bmy\b|我的", question)
            )
        return answer

    def close(self) -> None:
        topics, self._topics = list(dict.fromkeys(self._topics))[-SUMMARISED_QUESTIONS:], []
        if self._memory and topics:
            opening = "我问过：" if any(map(is_cjk, topics[-1])) else "I asked: "
            self._memory.add(opening + " ".join(topics), metadata={"summary": True}, kind="episode")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _may_be_logged(question: str, memory: UserMemory | None) -> bool:
    """A request to forget something names it."""
    return not may_hold_secret(question) and not (memory and any(isinstance(one, Forget) for one in extract(question)))
