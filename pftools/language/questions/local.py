"""Answers from a local model: the odds of yes against no as its first token, in one pass."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import batched
from typing import Any

import torch
from torch import nn

from pftools.errors import InputError
from pftools.language.questions.answers import Answer, Asked, fill_prompt, pairs_of
from pftools.language.questions.generative import Generative
from pftools.language.questions.prefix_tree import PrefixTree
from pftools.language.questions.single_query import attend_with_single_query

_TOKENS_PER_PASS = {"cpu": 1024, "cuda": 32768}
_PROMPTS_AT_ONCE = {"cpu": 1024, "cuda": 16384}  # so many that those of one length fill a pass
_TREE_TOKENS = 512  # attention costs the square of a tree's size
_PROBES = ("It rained. Is it wet?", "It rained. Is this about a dog?", "No sun. Is it wet?")

# Some of the prompts, by their places, and the probability of yes for each.
Pass = tuple[list[int], torch.Tensor]


class LocalAnswerer:
    def __init__(
        self,
        model: str,
        prompt: str,
        device: str | None = None,
        precision: torch.dtype | None = None,
    ) -> None:
        self._lm, self._prompt = Generative(model, device, precision), prompt
        yes, no = yes_and_no(self._lm.tokenizer, model)
        self._yes_count = len(yes)
        head = _FewTokens(self._lm.model.get_output_embeddings(), [*yes, *no])
        self._lm.model.set_output_embeddings(head)
        if hasattr(self._lm.model, "final_logits_bias"):  # BART and its kin
            self._lm.model.final_logits_bias = self._lm.model.final_logits_bias[:, [*yes, *no]]
        attend_with_single_query(self._lm.model)
        self.shares_prefixes = not self._lm.has_encoder and self._reads_trees()

    def answer(self, asked: Asked) -> Iterator[list[Answer]]:
        for pairs in batched(pairs_of(asked), _PROMPTS_AT_ONCE[self._lm.device.type], strict=False):
            prompts = self._lm.tokens([fill_prompt(self._prompt, *pair) for pair in pairs])
            for places, yes in self._passes(prompts):
                if yes.isnan().any():  # kept as "no answer", it would never be asked again
                    raise InputError(
                        f"'{self._lm.name}' gave NaN in {self._lm.model.dtype}. Use another model,"
                        " or a device with bfloat16 or float32, such as the CPU."
                    )
                yield [Answer(*pairs[at], p) for at, p in zip(places, yes.tolist(), strict=True)]

    def _passes(self, prompts: list[list[int]]) -> Iterator[Pass]:
        longest = max(map(len, prompts))
        if longest > self._lm.longest_input:
            raise InputError(
                f"A prompt has {longest:,} tokens, and '{self._lm.name}' reads "
                f"{self._lm.longest_input:,}. Ask about fewer words, or use another model."
            )
        # A mask of our own would undo a sliding window.
        window = getattr(self._lm.model.config, "sliding_window", None) or _TREE_TOKENS
        as_trees = self.shares_prefixes and longest <= min(window, _TREE_TOKENS)
        return self._in_trees(prompts) if as_trees else self._by_length(prompts)

    def _by_length(self, prompts: list[list[int]]) -> Iterator[Pass]:
        """Prompts of one length need no padding."""
        groups = defaultdict(list)
        for at, prompt in enumerate(prompts):
            groups[len(prompt)].append(at)
        for length, group in groups.items():
            passes = -(-length * len(group) // _TOKENS_PER_PASS[self._lm.device.type])
            for first in range(min(passes, len(group))):
                places = group[first::passes]
                inputs = {"input_ids": torch.tensor([prompts[at] for at in places])}
                if self._lm.has_encoder:
                    start = self._lm.model.generation_config.decoder_start_token_id
                    inputs["decoder_input_ids"] = torch.full((len(places), 1), start)
                yield places, self._yes(inputs)[:, -1]

    def _in_trees(self, prompts: list[list[int]]) -> Iterator[Pass]:
        trees = [PrefixTree()]
        for prompt in prompts:
            if len(trees[-1].tokens) >= _TREE_TOKENS:
                trees.append(PrefixTree())
            trees[-1].add(prompt)
        done, step = 0, max(_TOKENS_PER_PASS[self._lm.device.type] // (2 * _TREE_TOKENS), 1)
        for start in range(0, len(trees), step):
            some = trees[start : start + step]
            rows = self._yes(_tree_inputs(some, self._lm.model.dtype))
            yes = torch.cat([row[tree.ends] for row, tree in zip(rows, some, strict=True)])
            yield list(range(done, done + len(yes))), yes
            done += len(yes)

    def _yes(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        """(row, position): the probability of yes, given that the next token is yes or no."""
        inputs = {name: values.to(self._lm.device) for name, values in inputs.items()}
        with self._lm.in_use(), torch.inference_mode():
            logits = self._lm.model(**inputs, use_cache=False).logits
        return logits.float().softmax(dim=-1)[..., : self._yes_count].sum(dim=-1).clamp(0, 1).cpu()

    def _reads_trees(self) -> bool:
        """Asked of the model itself: some families ignore a given mask or given positions."""
        prompts = self._lm.tokens(_PROBES)
        expected = torch.empty(len(prompts))
        for places, yes in self._by_length(prompts):
            expected[places] = yes
        try:
            found = torch.cat([yes for _, yes in self._in_trees(prompts)])
        except IndexError, RuntimeError, TypeError, ValueError:
            return False
        return torch.allclose(
            found, expected, atol=max(4 * torch.finfo(self._lm.model.dtype).eps, 1e-4)
        )


class _FewTokens(nn.Module):
    """The output layer for a few tokens of the vocabulary."""

    def __init__(self, head: Any, tokens: list[int]) -> None:
        super().__init__()
        self.weight = head.weight[tokens].float()
        self.bias = None if head.bias is None else head.bias[tokens].float()

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(states.float(), self.weight, self.bias)


def yes_and_no(tokenizer: Any, name: str) -> tuple[list[int], list[int]]:
    """The tokens that spell each answer whole."""

    def spellings(word: str) -> list[int]:
        forms = [gap + form for form in (word, word.title(), word.upper()) for gap in ("", " ")]
        encoded = tokenizer(forms, add_special_tokens=False)["input_ids"]
        return sorted({ids[0] for ids in encoded if len(ids) == 1} - {tokenizer.unk_token_id})

    yes, no = spellings("yes"), spellings("no")
    if not (yes and no):
        raise InputError(f"'{name}' has no single tokens for yes and no. Use another model.")
    return yes, no


def _tree_inputs(trees: list[PrefixTree], dtype: torch.dtype) -> dict[str, torch.Tensor]:
    size = max(len(tree.tokens) for tree in trees)
    tokens, positions = torch.zeros((2, len(trees), size), dtype=torch.long)
    visible = torch.eye(size, dtype=torch.bool).repeat(len(trees), 1, 1, 1)
    for row, tree in enumerate(trees):
        own = slice(len(tree.tokens))
        tokens[row, own], positions[row, own] = torch.tensor([tree.tokens, tree.positions])
        visible[row, 0, own, own] = torch.from_numpy(tree.visible())
    mask = torch.where(visible, 0, torch.finfo(dtype).min).to(dtype)
    return {"input_ids": tokens, "position_ids": positions, "attention_mask": mask}
