#!/bin/bash
# Solves one shard of a batch, as a task of a Slurm job array:
#
#   sbatch --array=1-N solve.sh INPUT FOLDER N [FLAG]...
#
# The flags go to mrfopt solve. Submit it again after any failure: finished shards are kept, and the others resume.
#SBATCH --job-name=mrfopt
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu

input=$1 folder=$2 shards=$3
shift 3
part=$folder/$SLURM_ARRAY_TASK_ID-of-$shards.jsonl
mkdir -p "$folder"
rm -f "$part.receipt"

trap : TERM # Slurm signals mrfopt too. This waits while it saves its results.
code=0
mrfopt solve "$input" --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
	-o "$part" --receipt "$part.receipt" "$@" || code=$?

# A finished shard has a receipt, even if the code says that some of its problems have no answer.
[ -e "$part.receipt" ] || exit $((code > 0 ? code : 1))
