"""The methods text of a space of questions, written from what really ran."""

from collections.abc import Iterator

from pftools.encoding.questions.selection import GOOD_ENOUGH, L1_SHARE
from pftools.report.page import Block
from pftools.report.questions.reading import Asked
from pftools.report.wording import count


def methods_block(asked: Asked) -> Block:
    sentences = [*_answers(asked), *_selection(asked)]
    sentences.append("A question's map is its ridge weights, summed over the delays.")
    return Block(f"Questions: {asked.name}", text=" ".join(sentences))


def _answers(asked: Asked) -> Iterator[str]:
    facts = asked.answers.attrs
    about = "each volume" if facts["by_volume"] else f"each word's last {facts['span']} words"
    yield (
        f"Answers to {len(asked.questions)} yes/no questions about {about} came from "
        f"{facts['answerer']}."
    )
    if facts["prompt"]:
        yield f"The prompt was {facts['prompt']!r}."
    if taught := facts.get("distillation"):
        tuning = f" and {count(taught['epochs'], 'epoch')} of fine-tuning" * bool(taught["epochs"])
        yield (
            f"It answered for {taught['taught']:,} spans of the training stories, chosen for their "
            f"varied words. From these, {taught['student']} learnt one output per question, by a "
            f"linear fit{tuning}, and then answered for all spans. {taught['held_out']:,} random "
            "spans of other training stories decided how long to fine-tune, and measured agreement."
        )
    if asked.questions["missing"].any():
        yield (
            "Missing answers were left out of the distillation."
            if taught
            else "A missing answer was replaced by its question's mean in that story."
        )


def _selection(asked: Asked) -> Iterator[str]:
    if not (select := asked.options["select"]):
        return
    whose = "all subjects together" if select["across_subjects"] else "each subject alone"
    yield (
        f"Questions were ranked by their entry into a multi-task elastic net (L1 share {L1_SHARE}) "
        f"from the delayed answers to up to {select['components']} standardised principal "
        f"components of each subject's training responses, for {whose}."
    )
    if select["method"] == "stability":
        yield f"A question had to enter in each of {select['half_samples']} half-samples."
    limit = f", and at most {select['at_most']}" if select["at_most"] else ""
    if select["strength"]:
        yield f"Those selected at the strength {select['strength']:g} were kept{limit}."
    else:
        yield (
            f"The fewest were kept that reached {GOOD_ENOUGH:.0%} of the best cross-validated R² "
            f"on those components{limit}."
        )
    yield "Test stories had no part in this."
