#!/bin/bash
# A whole study as one job. With pftools' environment active:
#   pftools fetch study.yaml
#   sbatch deploy/slurm/study.sbatch study.yaml
# Options before the script's name replace these, as in --gpus=1. After the time limit,
# submit it again: it resumes.
#SBATCH --job-name=pftools
#SBATCH --nodes=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=64G
#SBATCH --time=12:00:00
#SBATCH --signal=B:TERM@60
set -euo pipefail

export HF_HUB_OFFLINE=1
export PFTOOLS_WORKERS=${PFTOOLS_WORKERS:-$SLURM_CPUS_PER_TASK}
# Prefect's record of runs is an SQLite file, which two nodes must not share.
export PFTOOLS_HOME=${PFTOOLS_HOME:-$HOME/.local/share/pftools}/nodes/$SLURMD_NODENAME

exec pftools run "${1:?Name the study file}"
