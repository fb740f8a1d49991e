#!/bin/bash
# Joins the N shards that solve.sh wrote into one file, in the order of the input:
#
#   merge.sh FOLDER N OUTPUT
#SBATCH --job-name=mrfopt-merge
set -euo pipefail

folder=$1 shards=$2 output=$3
parts=() missing=()
for ((shard = 1; shard <= shards; shard++)); do
	parts+=("$folder/$shard-of-$shards.jsonl")
	[ -e "$folder/$shard-of-$shards.jsonl" ] || missing+=("$shard")
done
if [ ${#missing[@]} -gt 0 ]; then
	echo "merge.sh: these shards are unfinished: ${missing[*]}" >&2
	exit 1
fi

# Shard I has problems I, I+N, ..., so a line from each in turn restores the order.
ulimit -n hard
paste -d '\n' -- "${parts[@]}" | sed '/^$/d' >"$output.tmp"
mv "$output.tmp" "$output"
