#!/usr/bin/env bash
# Builds the tour outside the checkout, against a version tag, and runs it against a throwaway server. Pass the path of
# a latchkey binary to save building one.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
binary=${1:-$root/.build/debug/latchkey}

if [ $# -eq 0 ]; then
    swift build --package-path "$root" --product latchkey -debug-info-format none >&2
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
products=$("$root/Scripts/build-example.sh" Tour "$binary" "$work")
"$products/Tour" "$binary"
