"""A study on a real SLURM of one node, both ways. It needs root, for slurmd."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import xarray as xr

import pftools
from pftools_flows.cluster import connect
from pftools_flows.settings import Settings
from tests.flows.stack import DEPLOY, background, free_port
from tests.flows.tiny import encoding_study
from tests.flows.waiting import wait_for

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        os.geteuid() != 0 or not all(map(shutil.which, ["slurmctld", "slurmd", "munged"])),
        reason="needs root, SLURM and MUNGE",
    ),
]

ON_LOOPBACK = 'scheduler_options = {host = "127.0.0.1"}\nworker_extra_args = ["--host=127.0.0.1"]'


def say(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options).strip()


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    folder, host = tmp_path_factory.mktemp("slurm"), socket.gethostname()
    if not socket.gethostbyname(host).startswith("127."):
        pytest.skip("SLURM would listen on the host's own address, which is not loopback")
    address, node = socket.gethostbyname(host), host.partition(".")[0]
    (folder / "munge.key").touch(mode=0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "slurm.conf").write_text(f"""
        ClusterName=test
        SlurmctldHost={node}({address})
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        AuthInfo=socket={folder}/munge
        SlurmUser=root
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        SelectType=select/cons_tres
        SchedulerParameters=batch_sched_delay=0,sched_interval=1
        SlurmdParameters=config_overrides
        NodeName={node} NodeAddr={address} CPUs=16 RealMemory=256000
        PartitionName=cpu Nodes=ALL Default=YES
        PartitionName=gpu Nodes=ALL
    """)
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        munge = ["munged", "--foreground", "--force", f"--socket={folder}/munge", *files]
        stack.enter_context(background(munge, folder / "log"))
        wait_for((folder / "munge").exists, 20)
        daemons = [
            stack.enter_context(background([name, "-D"], folder / "log", cwd=folder))
            for name in ("slurmctld", "slurmd")
        ]
        wait_for(lambda: say("sinfo", "--noheader", "--format=%t") == "idle", 60)
        sockets = [c for each in daemons for c in psutil.Process(each.pid).net_connections()]
        assert {c.laddr.ip for c in sockets if c.status == "LISTEN"} == {address}
        yield
        say("scancel", "--user=root")
        wait_for(lambda: not say("squeue", "--noheader"), 60)


@pytest.fixture(scope="module")
def as_one_job(slurm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sbatch")
    script, home = DEPLOY / "slurm" / "study.sbatch", {"PFTOOLS_HOME": str(folder / "home")}
    command = ["sbatch", "--parsable", "--cpus-per-task=1", script, encoding_study(folder)]
    job = say(*command, cwd=folder, env=os.environ | home)
    wait_for(lambda: not say("squeue", "--noheader", "--jobs", job))
    printed = (folder / f"slurm-{job}.out").read_text()
    assert "JobState=COMPLETED" in say("scontrol", "show", "job", job), printed
    return pftools.open_results(folder / "results")["encoding/UTS01"].to_dataset()


def test_a_study_runs_as_one_job(as_one_job):
    assert (as_one_job["p_fwer"] < 0.05).sum() >= 95  # of 100 planted voxels


def test_workers_come_as_jobs_and_go_with_the_run(as_one_job, pftools_command, tmp_path):
    text = (DEPLOY / "slurm" / "cluster.toml").read_text()
    for shipped, here in {
        '# interface = "ib0"': ON_LOOPBACK,
        "maximum = 64": "maximum = 2",
        "cores = 16, processes = 16": "cores = 2, processes = 2",
        '"--gpus=1"': "",
    }.items():
        assert shipped in text
        text = text.replace(shipped, here)
    (tmp_path / "cluster.toml").write_text(text)
    study = encoding_study(tmp_path)
    ran = pftools_command("run", study, cwd=tmp_path, PFTOOLS_CLUSTER="cluster.toml")
    assert (ran.returncode, ran.stderr) == (0, "")
    node = pftools.open_results(tmp_path / "results")["encoding/UTS01"].to_dataset()
    xr.testing.assert_allclose(node[["r", "p_fwer"]], as_one_job[["r", "p_fwer"]], atol=1e-5)
    logs = "".join(log.read_text() for log in (tmp_path / "slurm-logs").iterdir())
    assert "Start worker at:" in logs
    assert set(re.findall(r"(\w+://[\d.]+):\d", logs)) == {"tls://127.0.0.1"}
    wait_for(lambda: not say("squeue", "--noheader"), 60)
    assert not list(tmp_path.glob(".dask-jobqueue*"))  # no key was left in the working folder


def test_a_job_that_the_queue_refuses_is_reported_at_once(slurm, tmp_path):
    (tmp_path / "cluster.toml").write_text(
        'manager = "dask_jobqueue.SLURMCluster"\ncpu = {maximum = 1}\n[options]\n'
        'cores = 1\nmemory = "1GB"\nqueue = "typo"\n' + ON_LOOPBACK
    )
    settings = Settings(cluster=tmp_path / "cluster.toml", home=tmp_path)
    with pytest.raises(pftools.InputError, match="invalid partition"), connect(settings):
        pass
