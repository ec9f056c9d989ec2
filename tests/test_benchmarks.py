import subprocess
import sys
from pathlib import Path


def test_the_cuda_benchmark_runs_without_the_stack_and_checks_torch_against_numpy():
    blocked = "import sys; sys.modules.update(dict.fromkeys(['prefect', 'dask', 'zarr', 'xarray']))"
    program = f"{blocked}; from benchmarks.cuda import main; main()"
    command = [sys.executable, "-c", program, "--device", "cpu", "--small"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1])
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("torch on cpu") == 6
    assert "Trainer in float32" in run.stdout
