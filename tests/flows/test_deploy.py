"""The files in deploy/, each against the program that will read it."""

import json
import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml

from pftools_flows.cluster.file import read_cluster_file
from pftools_flows.study.kinds import KINDS
from tests.flows.stack import DEPLOY, background, free_port, is_listening, make_secrets
from tests.flows.waiting import wait_for
from tests.store.s3 import KEY, SECRET, S3Server


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {programs}")


def test_each_kind_of_study_has_a_deployment():
    deployments = yaml.safe_load((DEPLOY / "prefect.yaml").read_text())["deployments"]
    flows = {kind.flow.replace(":", ".") for kind in KINDS.values()}
    assert {deployment["entrypoint"] for deployment in deployments} == flows


def test_the_slurm_cluster_file_has_both_pools():
    assert read_cluster_file(DEPLOY / "slurm" / "cluster.toml").gpu.options["queue"] == "gpu"


@needs("openssl")
def test_secrets_are_random_private_and_never_replaced(tmp_path):
    first, second = make_secrets(tmp_path / "a"), make_secrets(tmp_path / "b")
    assert not set(first.values()) & set(second.values())
    assert (tmp_path / "a").stat().st_mode & 0o077 == 0
    with pytest.raises(subprocess.CalledProcessError):
        make_secrets(tmp_path / "a")


@needs("docker-compose", "openssl")
def test_compose_publishes_on_loopback_and_has_no_default_password(tmp_path):
    make_secrets(tmp_path / "secrets")
    command = [shutil.which("docker-compose"), "-f", DEPLOY / "compose.yaml", "--profile", "gpu"]
    bare = {"env": {"HOME": str(tmp_path)}, "capture_output": True, "text": True}
    assert "make-secrets.sh" in subprocess.run([*command, "config"], **bare).stderr
    command += ["--env-file", tmp_path / "secrets" / "env", "config", "--format", "json"]
    services = json.loads(subprocess.run(command, check=True, **bare).stdout)["services"].values()
    ports = [port for service in services for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 3


@pytest.mark.slow
@needs("weed")
def test_compose_s_store_takes_its_keys_from_the_environment(tmp_path):
    import s3fs

    command = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["s3"]["command"]
    server = S3Server(tmp_path)  # for its ports and its dummy keys; a later option wins
    command = ["weed", *command.replace("0.0.0.0", "127.0.0.1").split(), f"-dir={tmp_path}"]
    command += [
        "-master.raftHashicorp",
        *(f"-{name}={port}" for name, port in server.ports.items()),
    ]
    with background(command, tmp_path / "log", env=os.environ | server.environment, cwd=tmp_path):
        wait_for(lambda: is_listening(server.ports["s3.port"]))
        assert httpx.put(f"{server.endpoint}/lab", trust_env=False).status_code == 403
        store = s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=server.endpoint)
        store.mkdir("lab")
        assert store.ls("") == ["lab"]


@pytest.fixture
def kubectl(tmp_path):
    """Of a real API server, which has the Dask operator's CRDs and no node."""
    if not (definitions := os.environ.get("PFTOOLS_TEST_CRDS")):
        pytest.skip("set PFTOOLS_TEST_CRDS to the folder of the Dask operator's CRDs")
    etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, token = free_port(), secrets.token_hex()
    make_secrets(tmp_path / "keys")
    (tmp_path / "tokens").write_text(f"{token},test,1,system:masters")
    commands = [
        f"etcd --listen-client-urls {etcd} --advertise-client-urls {etcd} --listen-peer-urls {peer}"
        f" --initial-advertise-peer-urls {peer} --initial-cluster default={peer}",
        f"kube-apiserver --etcd-servers {etcd} --bind-address 127.0.0.1 --secure-port {port}"
        " --advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir certs"
        " --token-auth-file tokens --authorization-mode RBAC --service-cluster-ip-range 10.0.0.0/24"
        " --service-account-issuer test --service-account-key-file keys/dask.crt"
        " --service-account-signing-key-file keys/dask.key"
        " --disable-admission-plugins ServiceAccount",
    ]

    def kubectl(*arguments, check=True, input=None):
        access = [
            f"--server=https://127.0.0.1:{port}",
            f"--token={token}",
            "--kubeconfig=/dev/null",
        ]
        access += ["--certificate-authority=certs/apiserver.crt", "--cache-dir=cache"]
        command = ["kubectl", *access, "--warnings-as-errors" if check else "-v=0", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input=input)
        assert not check or done.returncode == 0, done.stderr
        return done

    with ExitStack() as stack:
        for command in commands:
            stack.enter_context(background(command.split(), tmp_path / "log", cwd=tmp_path))
        wait_for(lambda: kubectl("get", "--raw=/readyz", check=False).returncode == 0, 120)
        kubectl("create", "-f", Path(definitions).absolute(), check=False)
        kubectl("wait", "--for=condition=Established", "crd", "--all")
        yield kubectl


@pytest.mark.slow
@needs("etcd", "kube-apiserver", "kubectl", "openssl")
def test_the_manifests_pass_an_api_server(kubectl):
    kubectl("apply", "--validate=strict", "-k", DEPLOY / "kubernetes")

    def stored(kind):
        return json.loads(kubectl("-n", "pftools", "get", kind, "-o", "json").stdout)["items"][0]

    cluster, group = stored("daskclusters"), stored("daskworkergroups")
    pods = [cluster["spec"]["scheduler"], cluster["spec"]["worker"], group["spec"]["worker"]]
    images = [pod["spec"]["containers"][0]["image"] for pod in pods]
    assert images == [f"registry.example.org/pftools:{tag}" for tag in ("cpu", "cpu", "cuda")]
    # The pods that the operator will make must pass the namespace's security policy too.
    for number, pod in enumerate(pods):
        made = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"pod-{number}"}}
        kubectl("-n", "pftools", "create", "-f-", input=json.dumps(made | {"spec": pod["spec"]}))

    group["spec"]["worker"]["replicas"] = "many"
    assert "replicas" in kubectl("apply", "-f-", input=json.dumps(group), check=False).stderr
