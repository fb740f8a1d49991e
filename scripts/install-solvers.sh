#!/bin/sh
# Installs the HiGHS and lp_solve libraries where mrfopt looks for them, and SCIP and Cbc if the arguments name them.
# It leaves alone what is already installed. It succeeds with a notice when it has no way to install one of the first two.
set -eu

for solver in "$@"; do
	case $solver in
	scip | cbc) ;;
	*) echo "usage: $0 [scip] [cbc]" >&2 && exit 2 ;;
	esac
done

prefix=${XDG_DATA_HOME:-$HOME/.local/share}/mrfopt/solvers

have() { command -v "$1" >/dev/null 2>&1; }

# The installation prefixes that mrfopt searches, one a line.
prefixes() {
	printf '%s\n' "$prefix" "${CONDA_PREFIX:-}" "${HOMEBREW_PREFIX:-}" \
		/opt/homebrew /home/linuxbrew/.linuxbrew /usr/local /usr | grep .
}

# Prints the first file that matches a pattern below the library folders of a prefix.
find_library() {
	prefixes | while IFS= read -r root; do
		for pattern in "$@"; do
			for file in "$root"/lib/$pattern "$root"/lib64/$pattern "$root"/lib/*-linux-gnu/$pattern; do
				if [ -e "$file" ]; then echo "$file"; fi
			done
		done
	done | head -n 1 | grep .
}

# HiGHS has its version in the library's name. Releases before 1.15 can call a wrong answer optimal.
find_highs() {
	find_library 'libhighs.so.1.1[5-9]*' 'libhighs.so.1.[2-9][0-9]*' \
		'libhighs.1.1[5-9]*.dylib' 'libhighs.1.[2-9][0-9]*.dylib'
}

find_lpsolve() { find_library liblpsolve55.so lp_solve/liblpsolve55.so liblpsolve55.dylib; }

find_scip() { find_library 'libscip.so.10*' 'libscip.10*.dylib'; }

find_cbc() { command -v cbc || find_library ../bin/cbc; }

from_conda() {
	for tool in micromamba mamba conda; do
		have "$tool" || continue
		action=create
		if [ -d "$prefix/conda-meta" ]; then action=install; fi
		mkdir -p "$(dirname "$prefix")"
		echo "Installing $1 with $tool"
		if "$tool" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1"; then
			return 0
		fi
	done
	return 1
}

from_brew() { have brew && brew install "$1"; }

# Debian's packages need root, and this script never asks for a password.
from_apt() {
	have apt-get && [ "$(id -u)" = 0 ] && apt-get update -qq &&
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
}

find_highs >/dev/null || from_conda 'highs>=1.15' || from_brew highs || true
find_lpsolve >/dev/null || from_conda lp_solve || from_apt lp-solve || from_brew lp_solve || true

echo "HiGHS:    $(find_highs || echo 'not installed. Install micromamba, mamba, conda or Homebrew, and run this again.')"
echo "lp_solve: $(find_lpsolve || echo 'not installed. On Debian or Ubuntu, run: sudo apt-get install lp-solve')"

for solver in "$@"; do
	case $solver in
	scip) find_scip >/dev/null || from_conda 'scip>=10,<11' || true ;;
	cbc) find_cbc >/dev/null || from_conda coin-or-cbc || from_apt coinor-cbc || from_brew cbc || true ;;
	esac
	found=$("find_$solver") || { echo "cannot install $solver; install micromamba, mamba or conda, and run this again" >&2 && exit 1; }
	printf '%-9s %s\n' "$solver:" "$found"
done
