#!/bin/bash
# Joins the N shards that solve.sh wrote into one file, in the order of the input:
#
#   merge.sh FOLDER N OUTPUT
#SBATCH --job-name=mrfopt-merge
set -euo pipefail

folder=$1 shards=$2 output=$3
fail() {
	echo "merge.sh: $1" >&2
	exit 1
}

parts=() first=
for ((shard = 1; shard <= shards; shard++)); do
	part=$folder/$shard-of-$shards.jsonl
	[ -e "$part.receipt" ] || fail "shard $shard is unfinished"
	read -r batch results <"$part.receipt"
	[ "$batch" = "${first:=$batch}" ] || fail "shards 1 and $shard are of different inputs or flags"
	[ "$(wc -l <"$part")" -eq "$results" ] || fail "$part no longer has its $results results"
	parts+=("$part")
done

# Shard I has problems I, I+N, ..., so a line from each in turn restores the order.
ulimit -n hard
paste -d '\n' -- "${parts[@]}" | sed '/^$/d' >"$output.tmp"
mv "$output.tmp" "$output"
