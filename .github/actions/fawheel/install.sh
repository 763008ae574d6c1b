#!/usr/bin/env bash
# Puts the fawheel of this checkout on PATH: from a release of $REPOSITORY, or else compiled.
set -euo pipefail

top=$GITHUB_ACTION_PATH/../../..
version=$(sed -n 's/^project(fawheel VERSION \([0-9.]*\).*/\1/p' "$top/CMakeLists.txt")
# One of another version may lack the options that the workflows use.
[[ $(fawheel --version 2>/dev/null) != "fawheel $version" ]] || exit 0

release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v$version
tarball=fawheel-$version-linux-$(uname -m).tar.gz
prefix=$RUNNER_TEMP/fawheel

compile() {
    echo "Compiling fawheel, since $release/$tarball $1"
    rm -rf "$prefix"
    "$top/scripts/install" --prefix "$prefix"
}

download() {
    curl --fail --silent --show-error --location --retry 3 --max-time 120 --remote-name "$release/$1"
}

mkdir -p "$prefix"
cd "$(mktemp -d "$RUNNER_TEMP/download.XXXXXX")"
if ! download SHA256SUMS || ! download "$tarball"; then
    compile "cannot be downloaded"
elif ! grep --quiet --line-regexp --fixed-strings "$(sha256sum "$tarball")" SHA256SUMS; then
    compile "does not have its hash in SHA256SUMS"
elif ! tar -xf "$tarball" -C "$prefix" --strip-components=1; then
    compile "cannot be unpacked"
elif [[ $(<"$prefix/share/doc/fawheel/source-digest") != "$("$top/scripts/source-digest")" ]]; then
    compile "was made from other source"
elif ! "$prefix/bin/fawheel" --version; then
    compile "does not run here"
fi
echo "$prefix/bin" >>"$GITHUB_PATH"
