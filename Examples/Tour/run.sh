#!/usr/bin/env bash
# Builds the tour, and runs it against a throwaway server. Pass the path of a latchkey binary to save building one.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

if [ $# -eq 0 ]; then
    swift build --package-path "$root" --product latchkey -debug-info-format none >&2
fi
swift build --package-path "$root/Examples/Tour" --product Tour -debug-info-format none >&2
exec "$root/Examples/Tour/.build/debug/Tour" "${1:-$root/.build/debug/latchkey}"
