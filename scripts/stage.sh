#!/usr/bin/env bash
# Fills a folder with what the archive and the Python wheel share: bin/mrfopt, HiGHS in lib if it is installed, and the
# licences of all that they hold.
set -euo pipefail
mkdir -p "$1"/{bin,lib,licenses}
tree=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

fail() { echo "$*" >&2 && exit 1; }

command -v go >/dev/null || fail "building mrfopt needs Go 1.26 and a C compiler; a wheel from make wheel needs neither"
go build -trimpath -ldflags "-s -w" -o "$tree/bin/mrfopt" ./cmd/mrfopt
cp LICENSE "$tree"

{
	echo "go $(go env GOROOT)"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/mrfopt | sort -u
} | while read -r module folder; do
	mkdir -p "$tree/licenses/$module"
	find "$folder/" -maxdepth 1 \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname '*_licenses' \) \
		-exec cp -R {} "$tree/licenses/$module" \;
	chmod -R u+w "$tree/licenses/$module" # Go's module cache is read-only.
	[ -n "$(ls "$tree/licenses/$module")" ] || fail "$module has no licence file"
done

# Without its licence the library is left where it is, and the program still finds it there.
library=$("$tree/bin/mrfopt" backends --json | sed -n 's/.*"name":"highs".*"path":"\([^"]*\)".*/\1/p')
licence=$(dirname "$library")/../share/doc/HIGHS/LICENSE.txt
if [ -n "$library" ] && [ -e "$licence" ]; then
	cp -L "$library" "$tree/lib"
	mkdir "$tree/licenses/highs"
	cp "$licence" "$tree/licenses/highs"
elif [ -n "${NEED_HIGHS:-}" ]; then
	fail "HiGHS is not installed with its licence, or there is no C compiler; run make solvers"
fi
