#!/usr/bin/env bash
# usage: scripts/test-docs-slow.sh DATA [PAGE]...
# Runs the manual as test-docs.sh does, with no time limit and with the commands that are marked as run by this script.
# Each page starts with a copy of the files anywhere below the folder DATA. The pages say where to get them.
set -euo pipefail
DOCS_DATA=$(realpath "$1") exec "$(dirname "$0")/test-docs.sh" "${@:2}"
