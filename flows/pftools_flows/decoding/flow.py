"""The decoding study: train each person's decoder, turn runs into words, and score them."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xarray as xr

from pftools.decoding.saving import describe_decoder
from pftools.store.nodes import read_nodes
from pftools.store.stages import Stored
from pftools_flows.decoding.plan import DecodingPlan
from pftools_flows.decoding.searches import (
    decode,
    draw_null_sequences,
    predict_word_times,
    read_runs,
    score_texts,
)
from pftools_flows.decoding.training import make_decoders
from pftools_flows.publishing import publish_study
from pftools_flows.run import Run, planned, stage_task, study_flow


@study_flow("decoding-study")
def decoding_study(study_file: str) -> str:
    """Run or resume the study in a file, and return its output folder."""
    plan: DecodingPlan = planned(study_file, "decoding")
    with Run(plan.study) as run:
        responses = read_runs(run, plan.trials)
        decoders = make_decoders(run, plan)
        evidence = predict_word_times(run, plan.trials, decoders, responses)
        decoded = decode(run, plan, decoders, evidence)
        nulls = draw_null_sequences(run, plan, decoders, evidence)
        texts = {title: [stored, *nulls.get(title, ())] for title, stored in decoded.items()}
        publish_decoding(run, plan, decoders, score_texts(run, plan, evidence, texts))
    return str(plan.study.output)


@stage_task
def publish_decoding(
    run: Run, plan: DecodingPlan, decoders: Mapping[str, Stored], scores: Mapping[str, Stored]
) -> None:
    facts: dict[str, dict[str, Any]] = {
        f"decoding/{trial.title}": {"task": trial.task, "order": at}
        for at, trial in enumerate(plan.trials)
    }
    described = {name: describe_decoder(stored.folder) for name, stored in decoders.items()}

    def collect(folder: Path, key: str) -> dict[str, xr.Dataset]:
        if not plan.study.decoder:
            for name, stored in decoders.items():
                shutil.copytree(stored.folder, folder / "models" / name / "decoder")
        nodes = read_nodes(*(stored.folder for stored in scores.values()))
        return {name: node.assign_attrs(facts[name]) for name, node in nodes.items()}

    attrs = {"notes": plan.notes, "decoders": described}
    publish_study(run, attrs, [decoders, scores, facts], collect)
