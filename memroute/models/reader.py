"""A local model that answers from passages, and judges whether a fact answers a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

from memroute.models.hub import ModelFiles
from memroute.models.runtime import batches, load_pretrained, loading
from memroute.models.surgery import frozen
from memroute.text.words import words

# The prompts follow the forms that Flan was tuned on.
READ = '{passages}\nAnswer this question, if possible (if impossible, reply "unanswerable"): {question}'
SAME = "{asked}\n{known}\nAre these two questions asking the same thing?\nOPTIONS:\n- no\n- yes"
ANSWERS = 'Does "{known} {answer}" contain the correct answer to "{asked}"\nOPTIONS:\n- yes\n- no'
# A logistic regression over the two prompts' log-odds, fitted on the dev halves of the mixed workload,
# the COVID FAQ and the made-up FAQs.
SAME_WEIGHT, ANSWERS_WEIGHT, BIAS = 0.32, 0.44, 0.57
ANSWER_OPENING = 200  # characters
MAX_ANSWER_TOKENS = 48
_BATCH_TOKENS = 2048


@dataclass(frozen=True)
class Reading:
    """The reader's output, empty if it found no answer, and the probability of its least sure token."""

    text: str
    probability: float


class Reader:
    def __init__(self, files: ModelFiles, device: str, dtype: str) -> None:
        with loading(files):
            self._causal = not AutoConfig.from_pretrained(files.folder, trust_remote_code=False).is_encoder_decoder
        auto_class = AutoModelForCausalLM if self._causal else AutoModelForSeq2SeqLM
        model, self._tokenizer = load_pretrained(auto_class, files, device, dtype)
        self._model = frozen(model)

    def count(self, text: str) -> int:
        return len(self._encode(text))

    def room(self, question: str, budget: int) -> int:
        """The tokens that are left for passages."""
        return budget - len(self._prompt(READ.format(passages="", question=question)))

    def can_spell(self, text: str) -> bool:
        """Whether the tokenizer keeps most of the text. flan-t5 keeps no Chinese."""
        kept = self._tokenizer.decode(self._encode(text), skip_special_tokens=True)
        return 4 * len(words(kept)) >= 3 * len(words(text))

    def read(self, questions: Sequence[str], passages: Sequence[Sequence[str]]) -> list[Reading]:
        prompts = [
            READ.format(passages="\n\n".join(texts), question=_asked(question))
            for question, texts in zip(questions, passages, strict=True)
        ]
        readings = []
        for tokens, logits in self._generate(prompts, MAX_ANSWER_TOKENS):
            ends = (tokens == self._tokenizer.eos_token_id).nonzero()
            length = int(ends[0]) + 1 if len(ends) else len(tokens)
            text = self._tokenizer.decode(tokens[:length], skip_special_tokens=True).strip()
            probability = float(logits[:length].softmax(-1).amax(-1).min())
            readings.append(Reading("" if "unanswerable" in text.lower() else text, probability))
        return readings

    def check(self, triples: Sequence[tuple[str, str, str]]) -> list[float]:
        """For each question, fact's wording and fact's answer, the log-odds that the fact answers it."""
        prompts = [
            template.format(asked=_asked(asked), known=_asked(known), answer=answer[:ANSWER_OPENING])
            for asked, known, answer in triples
            for template in (SAME, ANSWERS)
        ]
        yes, no = ([self._encode(form)[0] for form in (word, word.title())] for word in ("yes", "no"))
        odds = [float(logits[0, yes].max() - logits[0, no].max()) for _, logits in self._generate(prompts, 1)]
        return [SAME_WEIGHT * a + ANSWERS_WEIGHT * b + BIAS for a, b in zip(odds[::2], odds[1::2], strict=True)]

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    def _prompt(self, text: str) -> list[int]:
        """The user's text is encoded apart from the template, so that it cannot spell a special token."""
        if not self._causal:
            return [*self._encode(text), self._tokenizer.eos_token_id]
        frame = "\0\nAnswer:"
        if self._tokenizer.chat_template:
            turn = [{"role": "user", "content": "\0"}]
            frame = self._tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        before, after = (self._tokenizer.encode(part, add_special_tokens=False) for part in frame.split("\0"))
        return [*before, *self._encode(text), *after]

    @torch.inference_mode()
    def _generate(self, prompts: Sequence[str], limit: int) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Each prompt's greedy tokens, and their logits."""
        encoded = [self._prompt(prompt) for prompt in prompts]
        pad = self._tokenizer.pad_token_id or 0
        found: dict[int, Any] = {}
        for batch in batches(list(map(len, encoded)), _BATCH_TOKENS):
            side = "left" if self._causal else "right"
            rows = [torch.tensor(encoded[i], device=self._model.device) for i in batch]
            tokens = torch.nn.utils.rnn.pad_sequence(rows, True, -1, side)
            output = self._model.generate(
                tokens.where(tokens >= 0, pad),
                attention_mask=(tokens >= 0).long(),
                max_new_tokens=limit,
                do_sample=False,
                num_beams=1,
                pad_token_id=pad,
                output_logits=True,
                return_dict_in_generate=True,
            )
            logits = torch.stack(output.logits, 1).float()
            found.update(zip(batch, zip(output.sequences[:, -logits.shape[1] :], logits, strict=True), strict=True))
        return [found[i] for i in range(len(prompts))]


def _asked(question: str) -> str:
    return question.rstrip("?？.! ") + "?"
