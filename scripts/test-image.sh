#!/usr/bin/env bash
# Builds the Dockerfile with buildah and tries the image, with no container engine or registry. Its three base images
# are made from a Debian root folder, this machine's Go and its micromamba. It needs root, and takes some minutes.
#
#   debootstrap --variant=minbase --include=ca-certificates bookworm FOLDER
#   scripts/test-image.sh FOLDER [FLAG OF buildah build]...
set -euo pipefail
debian=$(realpath "$1")
shift
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$scratch/root" --runroot "$scratch/run" --storage-driver vfs "$@"; }

base=$(buildah from scratch)
buildah add --quiet "$base" "$debian" /
buildah config --env PATH=/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin "$base"
buildah commit --quiet "$base" base

buildah run "$base" sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends gcc libc6-dev' >/dev/null
buildah add --quiet "$base" "$(go env GOROOT)" /usr/local/go
buildah commit --quiet --rm "$base" go

micromamba=$(buildah from scratch)
buildah add --quiet "$micromamba" "$(realpath "$(command -v micromamba)")" /bin/micromamba
buildah commit --quiet --rm "$micromamba" micromamba

buildah build --pull-never --tag mrfopt --build-arg BASE_IMAGE=localhost/base \
	--build-arg GO_IMAGE=localhost/go --build-arg MICROMAMBA_IMAGE=localhost/micromamba "$@" .

container=$(buildah from --pull-never mrfopt)
[ "$(buildah run "$container" id -u)" = 1000 ]
[[ "$(buildah run "$container" mrfopt --version)" = 'mrfopt version '[0-9]* ]]
[ "$(buildah run "$container" mrfopt backends | grep -c ' found .* /opt/mrfopt/lib/')" = 2 ]
buildah run "$container" mrfopt solve -o results.jsonl <examples/frames.jsonl
[ "$(buildah run "$container" grep -c '"optimal"' results.jsonl)" = 3 ]
echo "ok    image"
