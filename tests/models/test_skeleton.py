import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM

from memroute.models.adapter import Adapter
from memroute.models.base import Base
from memroute.models.hub import locate
from memroute.models.skeleton import MAX_DRAFT_TOKENS, Skeleton


@pytest.fixture(scope="module")
def checkpoint(trained):
    return trained.path / "checkpoints" / trained.status().checkpoint


@pytest.fixture(scope="module")
def skeleton(trained, checkpoint):
    """In float32, where batching cannot change the likeliest token."""
    return Skeleton(Base(locate(trained.settings.models.skeleton), "cpu", "float32"), Adapter.load(checkpoint))


def test_drafts_equal_plain_greedy_decoding_by_peft_whatever_the_hint(skeleton, checkpoint):
    base = skeleton.base
    plain = PeftModel.from_pretrained(
        AutoModelForCausalLM.from_pretrained(base.files.folder, dtype="float32"), checkpoint
    )
    questions = ["Who founded Quillon Bikes?", "price of a wren", "Which ocean is the largest of all?"]
    expected = []
    for tokens in base.prompt_tokens(questions):
        output = plain.generate(input_ids=torch.tensor([tokens]), do_sample=False, max_new_tokens=MAX_DRAFT_TOKENS)
        expected.append(base.tokenizer.decode(output[0, len(tokens) :], skip_special_tokens=True).strip())
    assert expected[0] == "Marit Oyelaran"
    for hints in ([], ["Marit Oyelaran"], ["Marit Smith", "$1,8"], expected):
        assert [draft.text for draft in skeleton.draft(questions, [hints] * 3, finish=True)] == expected


def test_a_right_hint_costs_one_forward_pass(skeleton):
    passes = []
    with skeleton.model.get_input_embeddings().register_forward_hook(lambda *_: passes.append(1)):
        (draft,) = skeleton.draft(["Who founded Quillon Bikes?"], [["Marit Oyelaran"]])
    assert (draft.gives("Marit Oyelaran"), len(passes)) == (True, 1)


def test_a_question_cannot_spell_a_special_token(skeleton):
    assert skeleton.base.end not in skeleton.base.key_tokens([skeleton.base.tokenizer.eos_token])[0][:-1]


def test_adapters_add_up_and_are_cut_to_their_strongest_directions():
    torch.manual_seed(0)
    one, two = (Adapter({"w": (torch.randn(5, 12), torch.randn(8, 5))}) for _ in range(2))

    def change(adapter):
        return adapter.pairs["w"][1] @ adapter.pairs["w"][0]

    assert torch.allclose(change(one + two), change(one) + change(two), atol=1e-5)
    assert (one + two).rank == 8
    assert torch.allclose(torch.linalg.svdvals(change(one.truncated(2)))[:2], torch.linalg.svdvals(change(one))[:2])
