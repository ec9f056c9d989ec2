"""Have a language model write questions on a topic, and merge those that say the same."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import torch

from pftools.compute.devices import seed_device
from pftools.errors import InputError
from pftools.language.pretrained import quietly
from pftools.language.questions.bank import LONGEST_QUESTION, tidied
from pftools.language.questions.embedding import Embedder
from pftools.language.questions.generative import Generative
from pftools.language.questions.settings import SENTENCE_ENCODER
from pftools.language.questions.source import Source
from pftools.progress import Progress, silent

SAME_MEANING = 0.85  # cosine
_PER_REQUEST = 10
_REPLY_TOKENS = 256
_FRUITLESS_REQUESTS = 4
_EXAMPLES = ("Does this mention a place?", "Does this express an opinion?")
_REQUEST = (
    "We sort short passages of stories with yes/no questions, such as:\n"
    f"{_EXAMPLES[0]}\n{_EXAMPLES[1]}\n\n"
    "Write {count} short, different questions about this topic: {topic}\n"
    'Write one per line, and begin each with "Does this".'
)
_YES_OR_NO = re.compile(
    r"(?:Does|Do|Did|Is|Are|Was|Were|Has|Have|Can|Could|Will|Would) [^?]+ [^?]+\?"
)
# Words that every question shares would make all of them look alike.
_FRAME = re.compile(
    r"\A\w+ (?:(?:this|the) (?:text|input|sentence|passage|story) |this |it |there )?"
    r"(?:(?:mention|describe|contain|include|involve|express|refer to|talk about|about) )?"
    r"(?:(?:a|an|any) )?",
    re.IGNORECASE,
)

Writer = Callable[[str, int], str]  # from a prompt and a seed


def generate_questions(
    topic: str,
    count: int,
    source: Source,
    *,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> dict[str, list[str]]:
    """Up to `count` questions, each with the near-duplicates that were merged into it."""
    write, embed = _writer(source, device), Embedder(SENTENCE_ENCODER, device)
    written: list[str] = []
    merged: dict[str, list[str]] = {}
    requests = fruitless = 0
    while len(merged) < count and fruitless < _FRUITLESS_REQUESTS:
        prompt = _REQUEST.format(count=min(count, _PER_REQUEST), topic=topic)
        if merged:
            prompt += "\nWe already have these:\n" + "\n".join(list(merged)[-30:])
        written += questions_in(write(prompt, seed + requests))
        before, merged = len(merged), merge_duplicates(written, embed)
        requests, fruitless = requests + 1, 0 if len(merged) > before else fruitless + 1
        progress(min(len(merged), count), count)
    if not merged:
        raise InputError(
            f"{source.describe()} wrote no yes/no question in {requests} replies. Name a larger "
            "model that was tuned to follow instructions."
        )
    return dict(list(merged.items())[:count])


def questions_in(reply: str) -> Iterator[str]:
    """Without the prompt's examples, which small models repeat."""
    for line in reply.splitlines():
        found = _YES_OR_NO.match(tidied(line).strip('*_"“” '))
        if found and len(found[0]) <= LONGEST_QUESTION and found[0] not in _EXAMPLES:
            yield found[0]


def merge_duplicates(questions: Sequence[str], embed: Embedder) -> dict[str, list[str]]:
    """Each question joins the closest earlier one that was kept, if that is close enough."""
    questions = list(dict.fromkeys(questions))
    vectors = embed([_FRAME.sub("", question).rstrip("?") for question in questions])
    vectors = torch.nn.functional.normalize(vectors)
    kept: dict[int, list[str]] = {}
    for at, question in enumerate(questions):
        closeness = vectors[list(kept)] @ vectors[at]
        if kept and closeness.max() >= SAME_MEANING:
            kept[list(kept)[int(closeness.argmax())]].append(question)
        else:
            kept[at] = []
    return {questions[at]: others for at, others in kept.items()}


def _writer(source: Source, device: str | None) -> Writer:
    if source.endpoint:
        from pftools.language.questions.endpoint import Endpoint

        endpoint = Endpoint(source.model, source.endpoint)
        return lambda prompt, seed: endpoint.reply(prompt, {"seed": seed})[0] or ""
    lm = Generative(source.model, device)

    def write(prompt: str, seed: int) -> str:
        tokens = torch.tensor(lm.tokens([prompt]), device=lm.device)
        with lm.in_use(), quietly():
            seed_device(lm.device, seed)
            (reply,) = lm.model.generate(
                tokens,
                attention_mask=torch.ones_like(tokens),
                do_sample=True,
                temperature=0.8,
                max_new_tokens=_REPLY_TOKENS,
            )
        new = reply if lm.has_encoder else reply[tokens.shape[1] :]
        return str(lm.tokenizer.decode(new, skip_special_tokens=True))

    return write


def question_file(questions: Mapping[str, Sequence[str]], topic: str, source: Source) -> str:
    """For `read_questions`. What was merged stays as a comment, for the user to restore."""
    lines = [f"# Model-written, by {source.describe()}, on the topic: {' '.join(topic.split())}"]
    for question, merged in questions.items():
        lines += [question, *(f"#   merged: {other}" for other in merged)]
    return "\n".join(lines) + "\n"
