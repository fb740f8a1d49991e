#!/usr/bin/env bash
# Builds dist/mrfopt-VERSION-linux-ARCH.tar.gz, which runs from any folder and holds both solver libraries, every
# licence, and the source of lp_solve. It needs Debian or Ubuntu, whose packages supply that source, but not root.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD

fail() { echo "dist: $*" >&2 && exit 1; }

command -v apt-get >/dev/null || fail "the archive is built on Debian or Ubuntu; elsewhere, use the Dockerfile"
version=$(sed -n 's/^const Version = "\(.*\)"$/\1/p' mrfopt.go)
name=mrfopt-$version-$(go env GOOS)-$(go env GOARCH)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tree=$scratch/$name
mkdir -p "$tree/source"

add_command() {
	CGO_ENABLED=1 NEED_HIGHS=1 scripts/stage.sh "$tree"
	cp -R docs examples "$tree"
	if [ -e README.md ]; then cp README.md "$tree"; fi
	mkdir "$tree/completions"
	for shell in bash zsh fish; do "$tree/bin/mrfopt" completion "$shell" >"$tree/completions/mrfopt.$shell"; done
}

# Fetches and unpacks the distribution's packages, with an apt state of its own that has the source repositories too.
fetch_packages() {
	mkdir -p "$scratch"/apt/{sources,lists/partial,packages}
	for list in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
		if [ -e "$list" ]; then
			sed -e 's/^Types:.*/Types: deb deb-src/' -e '/^deb-src /d' -e '/^deb /{p;s/^deb/deb-src/}' "$list" >"$scratch/apt/sources/${list##*/}"
		fi
	done
	apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$scratch/apt/sources" -o Acquire::Languages=none
		-o "Dir::State::Lists=$scratch/apt/lists" -o "Dir::Cache=$scratch/apt" -o "APT::Sandbox::User=$(id -un)")
	"${apt[@]}" update
	(cd "$scratch/apt/packages" && "${apt[@]}" download lp-solve '^libcolamd[0-9]+$' '^libsuitesparseconfig[0-9]+$' patchelf)
	for package in "$scratch"/apt/packages/*.deb; do dpkg-deb --extract "$package" "$scratch/debian"; done
	source=$(dpkg-deb --show --showformat '${source:Package}=${source:Version}' "$scratch"/apt/packages/lp-solve_*.deb)
	(cd "$tree/source" && "${apt[@]}" source --download-only "$source" >/dev/null)
}

add_lpsolve() {
	fetch_packages
	find "$scratch/debian/usr/lib" -regex '.*/\(liblpsolve55\.so\|lib\(colamd\|suitesparseconfig\)\.so\.[0-9]+\)' -exec cp -L {} "$tree/lib" \;
	for library in "$tree"/lib/lib{lpsolve,colamd}*; do
		# shellcheck disable=SC2016 # The loader expands $ORIGIN.
		"$scratch/debian/usr/bin/patchelf" --set-rpath '$ORIGIN' "$library"
	done
	for copyright in "$scratch"/debian/usr/share/doc/{lp-solve,libcolamd*,libsuitesparseconfig*}/copyright; do
		install -D -m 644 "$copyright" "$tree/licenses/$(basename "$(dirname "$copyright")")/copyright"
	done
	cp /usr/share/common-licenses/LGPL-2.1 "$tree/licenses/lp-solve"
	cat >"$tree/NOTICE" <<-NOTICE
		mrfopt is under the licence in LICENSE. The folder licenses has those of the libraries in lib, and of the Go modules
		and fonts in bin/mrfopt.

		lib/liblpsolve55.so is lp_solve, under the GNU Lesser General Public License 2.1 (licenses/lp-solve/LGPL-2.1). It is
		the library of the package $source, with its search path set by: patchelf --set-rpath '\$ORIGIN'
		Its complete source and build scripts are in the folder source; unpack them with dpkg-source -x. mrfopt opens the
		library while running, so you can replace the file, or name your own build in MRFOPT_LPSOLVE_LIB.
	NOTICE
}

add_command
add_lpsolve
mkdir -p "$root/dist"
tar -C "$scratch" --owner=0 --group=0 -czf "$root/dist/.$name.tmp" "$name"
mv "$root/dist/.$name.tmp" "$root/dist/$name.tar.gz"
echo "dist/$name.tar.gz"
