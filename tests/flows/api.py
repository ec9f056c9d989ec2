"""A Prefect server's REST API. Prefect's own client would bind this process to one server."""

import uuid

import httpx

from tests.flows.waiting import wait_for


class Api:
    def __init__(self, url, password):
        self.url, self.password = url, password
        auth = tuple(password.split(":", 1))
        self.http = httpx.Client(base_url=f"{url}/api", auth=auth, trust_env=False, timeout=60)
        client = uuid.uuid4().hex
        token = self.get(f"csrf-token?client={client}")["token"]
        self.http.headers.update({"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": client})

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def runs(self, deployment, *states):
        wanted = {
            "deployment_id": {"any_": [deployment["id"]]},
            "state": {"type": {"any_": states}},
        }
        return self.post("flow_runs/filter", flow_runs=wanted)

    def of_run(self, what, run):
        """Its `artifacts`, `logs` or `task_runs`."""
        return self.post(f"{what}/filter", **{what: {"flow_run_id": {"any_": [run["id"]]}}})

    def ended(self, run):
        def if_ended():
            now = self.get(f"flow_runs/{run['id']}")
            return now["state_type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and now

        return wait_for(if_ended, 350)
