"""Answering 35 questions: against batched `generate`, and a student against its teacher.

python -m benchmarks.answering [--model NAME] [--teacher NAME] [--spans 4] [--precision bfloat16]

All have one precision, and a GPU where there is one. Each side has a process of its own, because
pftools changes how torch's threads wait. The peer gets prompts sorted by length, one new token, and
the best of its batch sizes.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import PRECISIONS, seconds
from benchmarks.word_features import in_own_process

STUDENT_SPANS = 1000


def story_spans(count):
    from pftools.language.questions.sampling import spans_of
    from pftools.simulate.texts import demo_story

    spans = spans_of(" ".join(demo_story()).split(), 10)[9:]
    return [spans[at] for at in np.linspace(0, len(spans) - 1, count).astype(int)]


def with_pftools(model, texts, questions, precision):
    from pftools.language.questions import local
    from pftools.language.questions.answers import answer_all, fill_prompt
    from pftools.language.questions.source import Source

    template, answers = Source(model).template(), []
    answerer = local.LocalAnswerer(model, template, precision=getattr(local.torch, precision))
    answer_all(answerer, texts[:1], questions[:4])
    time = seconds(lambda: answers.append(answer_all(answerer, texts, questions)))
    prompts = [fill_prompt(template, text, question) for text in texts for question in questions]
    return time, answers[0].ravel(), prompts


def with_generate(name, prompts, batches, precision):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = AutoModelForCausalLM.from_pretrained(name, dtype=precision).to(device)
    spelt = {at: tokenizer.decode(at).removeprefix(" ") for at in range(len(tokenizer))}
    yes, no = (
        [at for at, text in spelt.items() if text in (word, word.title(), word.upper())]
        for word in ("yes", "no")
    )
    turns = [[{"role": "user", "content": prompt}] for prompt in prompts]
    odds, wrote = np.empty(len(prompts)), np.empty(len(prompts), int)

    def generate(batch, count):
        texts = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        order = np.argsort([len(ids) for ids in tokenizer(texts)["input_ids"]])[:count]
        for own in np.array_split(order, -(-count // batch)):
            inputs = tokenizer(
                [texts[at] for at in own],
                padding=True,
                add_special_tokens=False,
                return_tensors="pt",
            ).to(device)
            output = model.generate(
                **inputs,
                max_new_tokens=1,
                do_sample=False,
                use_cache=False,
                output_logits=True,
                return_dict_in_generate=True,
            )
            odds[own] = output.logits[0][:, yes + no].softmax(1)[:, : len(yes)].sum(1).tolist()
            wrote[own] = output.sequences[:, -1].tolist()

    generate(4, 4)
    times = {size: seconds(lambda size=size: generate(size, len(prompts))) for size in batches}
    return times, odds, np.select([np.isin(wrote, yes), np.isin(wrote, no)], [1, 0], -1)


def with_student(questions, precision):
    """Its speed does not depend on what it was taught, so it is taught noise."""
    from pftools.language.questions import student
    from pftools.language.questions.distillation import distil
    from pftools.language.questions.sampling import Sample
    from pftools.language.questions.settings import DistillationSettings

    texts = story_spans(STUDENT_SPANS)
    answers = np.random.default_rng(0).random((20, len(questions)))
    with tempfile.TemporaryDirectory() as folder:
        sample, settings = Sample(texts[:16], texts[16:20]), DistillationSettings(max_epochs=1)
        distil(sample, questions, answers, settings, Path(folder))
        model = student.Student(folder, precision=getattr(student.torch, precision))
        return seconds(lambda: model.probabilities(texts), 2)


def main():
    from pftools.language.questions.bank import built_in

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--teacher", default="google/flan-t5-base")
    parser.add_argument("--spans", type=int, default=4)
    parser.add_argument("--batches", type=int, nargs="+", default=[12, 35])
    parser.add_argument("--precision", default="float32", choices=PRECISIONS)
    arguments = parser.parse_args()
    os.environ.pop("OMP_WAIT_POLICY", None)
    questions, texts = built_in(compact=True), story_spans(arguments.spans)

    def apart(function, *given):
        return in_own_process(function, *given, arguments.precision)

    own, ours, prompts = apart(with_pftools, arguments.model, texts, questions)
    times, odds, wrote = apart(with_generate, arguments.model, prompts, arguments.batches)
    print(
        f"{arguments.model}, {len(texts)} spans × {len(questions)} questions: pftools {own:.2f} s"
    )
    for batch, time in times.items():
        print(f"generate in batches of {batch}: {time:.2f} s, {time / own:.2f}×")
    same = (ours > 0.5) == wrote
    print(f"Largest difference in the probability of yes: {np.abs(ours - odds).max():.1e}")
    print(f"generate wrote yes or no {np.sum(wrote >= 0)} times, and {same.sum()} are ours")
    if arguments.precision != "float32":
        exact = in_own_process(with_pftools, arguments.model, texts, questions, "float32")[1]
        print(f"From float32 they differ by {np.abs(ours - exact).max():.3f} at most")

    texts = story_spans(2 * arguments.spans)
    teacher = apart(with_pftools, arguments.teacher, texts, questions)[0] / len(texts)
    student = apart(with_student, questions) / STUDENT_SPANS
    print(
        f"Per span: {arguments.teacher} {1000 * teacher:,.0f} ms, its student "
        f"{1000 * student:.3g} ms, {teacher / student:,.0f}×"
    )


if __name__ == "__main__":
    main()
