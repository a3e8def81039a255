#!/usr/bin/env bash
# Tunes a workload as a Slurm job array, one shard and one GPU a task.
#
#     sbatch [SBATCH-OPTION...] tune.sbatch PROBLEMS [TUNE-OPTION...]
#     sbatch --array=0-15 --time=8:00:00 tune.sbatch model.csv --effort exhaustive
#
# All tasks write to the one database. Submitting the same command again resumes it.
#
#     TILETUNE   the program, if it is not on the PATH
#     SHARDS     the size of the whole array, when only some tasks are submitted again
#
#SBATCH --job-name=tiletune
#SBATCH --array=0-3
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=4:00:00
#SBATCH --signal=B:TERM@120
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=tiletune-%A_%a.log
set -euo pipefail

shards=${SHARDS:-${SLURM_ARRAY_TASK_COUNT:?submit this script with sbatch}}

# With --array=1-4, nobody would tune shard 0.
if ((SLURM_ARRAY_TASK_MAX >= shards)); then
    echo "Number the tasks from 0 without gaps, or set SHARDS to the size of the whole array" >&2
    exit 2
fi

# With exec, the signal before the time limit reaches tiletune, which publishes what it has.
exec "${TILETUNE:-tiletune}" tune --shard "$SLURM_ARRAY_TASK_ID/$shards" "$@"
