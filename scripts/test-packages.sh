#!/usr/bin/env bash
# Tries the ways to get mrfopt, each outside the checkout: the archive, and from a clone go install, the wheel, pip
# install, an import by another module, and a command with
# another backend. The clone has the latest commit.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GOFLAGS="${GOFLAGS:-$(go env GOFLAGS)} -trimpath" # which lets the clone share the build cache

# expect PATTERN COMMAND... fails unless the command succeeds and prints a match.
expect() {
	local output
	output=$("${@:2}")
	grep -qE -- "$1" <<<"$output" || { printf 'no %s in the output of %s:\n%s\n' "$1" "${*:2}" "$output" >&2 && false; }
}

# The optimum of bus-stop is 0.3.
proves() { expect '"bus-stop","status":"optimal".*"energy":0\.(3|2999)' "$@" --json "$root/examples/frames.jsonl"; }

archive=$root/$(scripts/dist.sh)
cd "$scratch"
tar -xzf "$archive"
rm "$archive"
version=$(echo mrfopt-* | cut -d - -f 2)
mv mrfopt-* 'moved here'
ln -s "$scratch/moved here/bin/mrfopt" link
packed=(env -i "$scratch/link")
expect "version $version$" "${packed[@]}" --version
for backend in highs lpsolve; do
	expect "^$backend +found .*/moved here/lib/" "${packed[@]}" backends
	proves "${packed[@]}" solve --method milp --backend "$backend"
done
expect 'libcolamd.* => .*/moved here/lib/' ldd 'moved here/lib/liblpsolve55.so'
expect 'lp_lib\.c' tar -tf 'moved here'/source/lp-solve_*.orig.tar.*
expect 'LESSER GENERAL' cat 'moved here/licenses/lp-solve/LGPL-2.1'
expect 'MIT' cat 'moved here/licenses/highs/LICENSE.txt'
expect '^lp-star$' "${packed[@]}" __complete solve --method '' 2>/dev/null
bash -n 'moved here/completions/mrfopt.bash'
echo "ok    archive"

git clone --quiet "file://$root" mrfopt
(cd mrfopt && GOBIN=$scratch/gobin go install ./cmd/mrfopt)
expect "^mrfopt version $version$" gobin/mrfopt --version
proves gobin/mrfopt solve
proves gobin/mrfopt solve --method milp
echo "ok    go install"

# Python gets an empty environment, and so finds neither Go nor an installed HiGHS.
python=$(command -v python3)
solve='import mrfopt, sys; print(mrfopt.backends()[1].path, mrfopt.solve_batch(sys.argv[1], method="milp", backend="highs")[1].status)'
pip=(-m pip install --quiet --root-user-action ignore --no-deps --no-index)
make --silent -C mrfopt wheel >/dev/null
env -i "$python" "${pip[@]}" --target 'from wheel' mrfopt/dist/mrfopt-*.whl
python3 -m build --outdir built mrfopt/python >/dev/null 2>build.log || { cat build.log >&2 && false; } # The wheel is built from the source distribution.
env -i "$python" "${pip[@]}" --target 'from sdist' built/mrfopt-*.whl
python3 "${pip[@]}" --target 'from source' ./mrfopt/python
for site in 'from wheel' 'from sdist' 'from source'; do
	isolated=(env -i "PYTHONPATH=$scratch/$site")
	expect "/$site/mrfopt/lib/libhighs.* optimal$" "${isolated[@]}" "$python" -P -c "$solve" "$root/examples/frames.jsonl"
	proves "${isolated[@]}" "$site/bin/mrfopt" solve
	expect '^License-File: highs/LICENSE.txt$' cat "$site"/mrfopt-*.dist-info/METADATA
	expect "^Version: $version$" cat "$site"/mrfopt-*.dist-info/METADATA
	expect 'MIT' cat "$site"/mrfopt-*.dist-info/licenses/highs/LICENSE.txt
done
python3 -m venv --without-pip --system-site-packages editable
editable/bin/python "${pip[@]}" --editable mrfopt/python
echo 'edited = True' >>mrfopt/python/mrfopt/__init__.py
expect '/mrfopt.editable/lib/libhighs.* optimal$' env -i editable/bin/python -P -c "$solve; mrfopt.edited" "$root/examples/frames.jsonl"
proves env -i editable/bin/mrfopt solve
echo "ok    wheel, source distribution, pip install and pip install -e"

mkdir app
cd app
cp "$root/examples/library/main.go" .
go mod init app 2>/dev/null
go mod edit -require mrfopt@v0.0.0 -replace mrfopt=../mrfopt
go mod tidy 2>tidy.log || { cat tidy.log >&2 && false; }
expect '^optimal \[1 1 0\] \[\[0 1\]\]' go run .
echo "ok    import"

cp "$root/examples/backend/main.go" .
go mod tidy 2>tidy.log || { cat tidy.log >&2 && false; }
go build -o 'my mrfopt' .
expect '^relax +found' './my mrfopt' backends
proves './my mrfopt' solve --method milp --backend relax
solve='import mrfopt, sys; result = mrfopt.solve_batch(sys.argv[1], method="milp", backend="relax")[1]; print(result.backend, result.status)'
expect '^relax optimal$' env "PYTHONPATH=$scratch/from wheel" "MRFOPT_PROGRAM=$PWD/my mrfopt" "$python" -P -c "$solve" "$root/examples/frames.jsonl"
echo "ok    a backend of one's own"
