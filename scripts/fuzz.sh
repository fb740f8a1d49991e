#!/usr/bin/env bash
# Runs every fuzz target in turn, each for FUZZTIME (default 5m). Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."

grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' . | sort | while IFS=': ' read -r file _ target; do
	echo "$target in $(dirname "$file")"
	# By default, shrinking each new input may take a minute of the time.
	go test "$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "${FUZZTIME:-5m}" -fuzzminimizetime 1s "$@" </dev/null
done
