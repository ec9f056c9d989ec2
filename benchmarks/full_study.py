"""A study of the paper's size through Prefect and Dask, against the sum of its parts.

python -m benchmarks.full_study; it needs 9 GB of temporary disk and 12 GB of memory.

The models are ready-made copies of MiniLM, so nothing is trained. The bare kernels run on series in
memory. Nothing on their side stands for the flow's checksums, store, clusters or report.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks import studies
from benchmarks.overhead import EMPTY_FLOW, PFTOOLS, cost, isolated
from benchmarks.paper import GROUP, VOLUMES, VOXELS
from benchmarks.timing import seconds
from pftools.language.hub import model_folder
from pftools.simulate.texts import DEMO_MODEL
from pftools_flows.perspective.study.costs import estimate_costs

MODELS = "abcd"


def write_models(folder):
    from safetensors.numpy import load_file, save_file

    for seed, name in enumerate(MODELS):
        shutil.copytree(model_folder(DEMO_MODEL), folder / name)
        weights = load_file(file := folder / name / "model.safetensors")
        key = "encoder.layer.5.output.dense.weight"
        weights[key] = weights[key] + 0.02 * studies.noise(seed, *weights[key].shape)
        save_file(weights, file, {"format": "pt"})
    return {
        "models": {
            "base": DEMO_MODEL,
            "variants": {name: {"model": f"./{name}"} for name in MODELS},
        },
        "groups": {"a": "a", "b": "b"},
        "controls": [["a", "base"], ["base", "b"], ["c", "d"], ["d", "c"]],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voxels", type=int, default=VOXELS)
    voxels = parser.parse_args().voxels
    with tempfile.TemporaryDirectory() as scratch:
        folder, environment, made = Path(scratch), isolated(Path(scratch)), {}
        study = studies.write_listeners(folder, list(GROUP.values()), voxels, VOLUMES)
        studies.save(folder, study | write_models(folder))
        for command in (EMPTY_FLOW, [*PFTOOLS, "run", folder / "absent.yaml"]):
            cost(command, environment, check=False)  # the first of each makes a database
        flow = cost([*PFTOOLS, "run", folder / "study.yaml"], environment, shown=True)[0]
        plan = studies.plan_of(folder)
        models = plan.study.models.ready_made
        parts = {
            "an empty flow": cost(EMPTY_FLOW, environment)[0],
            "one read": seconds(lambda: made.update(bold=studies.read_bold(plan))),
            "embedding": seconds(lambda: made.update(embeddings=studies.embed(plan, models))),
            "the tests": seconds(lambda: studies.perspective_kernels(plan, **made)),
        }
    print(", ".join(f"{name}: {span:.1f} s" for name, span in parts.items()))
    print(f"The flow: {flow:.1f} s, {flow / sum(parts.values()):.2f}× their sum")
    print(
        f"`pftools check` expected {estimate_costs(plan, 2).statistics_seconds:.0f} s on two cores"
    )


if __name__ == "__main__":
    main()
