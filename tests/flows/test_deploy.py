from pathlib import Path

import yaml

import pftools_flows  # noqa: F401  (it switches Prefect's telemetry off)


def test_each_deployment_names_a_flow_that_takes_a_study_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    from prefect.flows import load_flow_from_entrypoint

    file = Path(__file__).parents[2] / "deploy" / "prefect.yaml"
    for deployment in yaml.safe_load(file.read_text())["deployments"]:
        flow = load_flow_from_entrypoint(deployment["entrypoint"], use_placeholder_flow=False)
        assert flow.parameters.required == ["study_file"]
