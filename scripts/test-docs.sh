#!/usr/bin/env bash
# Runs the shell commands and Python programs of the manual, or of the pages named. CONTRIBUTING.md gives the rules.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
seconds_a_page=120 slow=
if [ -n "${DOCS_DATA:-}" ]; then seconds_a_page=0 slow=scripts/test-docs-slow.sh; fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
command make --silent build
export PATH=$root/bin:$PATH PYTHONPATH=$root/python GOBIN=$scratch/gobin GOFLAGS="${GOFLAGS:-$(go env GOFLAGS)} -benchtime=1x"

# Prints a page's commands as a script. A command that is left to another script becomes a call of run_by.
extract() {
	awk -v slow="$slow" '
	BEGIN { blank = 1 }
	function command(line) {
		if (match(line, /#.*[Rr]un by [^ ]*[^ .,;)]/)) {
			script = substr(line, RSTART, RLENGTH)
			sub(/.* /, "", script)
			if (script == slow) { print line; return }
			print "run_by " script
			if (line ~ /^ *#/) skipping = 1
		} else if (!skipping) print line
	}
	/^ *```/ {
		if (python) print "END_OF_PYTHON"
		fenced = !fenced; shell = /``` *(sh|bash|shell) *$/; python = /``` *python *$/; skipping = blank = indented = 0
		if (python) print "python3 - <<\"END_OF_PYTHON\""
		next
	}
	fenced { if (python) print; else if (shell) command($0); next }
	/^ *$/ { blank = 1; next }
	/^    / && (blank || indented) { indented = 1; command(substr($0, 5)); next }
	{ skipping = blank = indented = 0 }' "$1"
}

run_by() { [ -x "$root/$1" ] || { echo "$1 is not a script of this project" >&2 && false; }; }

go() { command go -C "$root" "$@"; }

# The targets that .ci/run makes are not made again.
make() {
	for target in "$@"; do
		if ! grep -qE "^make( .*)? $target( |\$)" "$root/.ci/run"; then
			command make -C "$root" "$@"
			return
		fi
	done
}

export root
export -f run_by go make

[ $# -gt 0 ] || set -- *.md docs/*.md docs/internals/*.md
failed=0
for page in "$@"; do
	folder=$scratch/${page//\//-}
	mkdir "$folder"
	cp -R examples "$folder"
	ln -s "$root/scripts" "$root/bin" "$folder"
	if [ -n "$slow" ]; then find "$DOCS_DATA" -type f -exec cp {} "$folder" \;; fi
	extract "$page" >"$folder.sh"
	SECONDS=0
	if (cd "$folder" && timeout "$seconds_a_page" bash -euxo pipefail "$folder.sh") </dev/null >"$folder.log" 2>&1; then
		echo "ok    $page (${SECONDS}s)"
		if [ -n "$slow" ]; then cat "$folder.log"; fi
	else
		echo "FAIL  $page (exit code $?, ${SECONDS}s)"
		tail -n 12 "$folder.log" | cut -c -200 | sed 's/^/      /'
		failed=1
	fi
done
exit "$failed"
