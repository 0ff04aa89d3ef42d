#!/usr/bin/env bash
# Builds a package of Examples as a stranger would: in another folder, against a version tag of a git repository. That
# repository is a copy of this tree, tagged with the binary's version. Prints the folder of the products.
#
#     Scripts/build-example.sh EXAMPLE BINARY EMPTY-FOLDER
set -euo pipefail

[ $# = 3 ] || { echo "usage: $0 EXAMPLE BINARY EMPTY-FOLDER" >&2; exit 2; }
root=$(cd "$(dirname "$0")/.." && pwd)
version=$("$2" --version | cut -d ' ' -f 2)
work=$(cd "$3" && pwd)

# Neither the user's hooks and signing nor a repository that a hook has named may come into it.
unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null
git init --quiet --initial-branch main "$work/Latchkey"
snapshot() { git -C "$work/Latchkey" --work-tree "$root" -c user.name=example -c user.email=example@localhost "$@"; }
snapshot add --all
snapshot commit --quiet --message "Version $version"
snapshot tag "$version"

mkdir "$work/$1"
cp -R "$root/Examples/$1/Sources" "$work/$1/"
sed "s|name: \"Latchkey\", path: \"../..\"|url: \"file://$work/Latchkey\", from: \"$version\"|" \
    "$root/Examples/$1/Package.swift" >"$work/$1/Package.swift"
swift build --package-path "$work/$1" --disable-dependency-cache --security-path "$work/security" \
    -debug-info-format none >&2
echo "$work/$1/.build/debug"
