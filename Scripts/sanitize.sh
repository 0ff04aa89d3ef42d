#!/usr/bin/env bash
# Runs the Swift tests on both engines, then the binary under some of Interop, and fails on any report of a sanitizer.
#
#     Scripts/sanitize.sh races|leaks FOLDER-OF-DEBUG-PRODUCTS INTEROP-PATH...
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -ge 3 ] || { echo "usage: $0 races|leaks FOLDER INTEROP-PATH..." >&2; exit 2; }
kind=$1
products=$(cd "$2" && pwd)
shift 2
# Some tests run the binary as another user.
reports=$(mktemp -d)
chmod 1777 "$reports"
work=$PWD/.build/$kind-run
mkdir -p "$work"

# A report does not change the exit status, so that each test still says what it would have said.
options="exitcode=0:log_exe_name=1:log_path=$reports/report:print_suppressions=0:suppressions=$PWD/Tests/$kind.supp"
case $kind in
races) environment="TSAN_OPTIONS='$options'" ;;
leaks)
    # OpenSSL's exit handler would orphan what it keeps for each living thread. The binary turns it off itself.
    gcc -shared -fPIC -o "$work/keep.so" -x c - -lcrypto <<<'#include <openssl/crypto.h>
        __attribute__((constructor)) static void keep(void) { OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL); }'
    environment="LSAN_OPTIONS='$options' LD_PRELOAD=\"$(gcc -print-file-name=liblsan.so) $work/keep.so \${LD_PRELOAD:-}\""
    ;;
esac
for program in latchkey UAFHost LatchkeyPackageTests.xctest; do
    printf '#!/bin/sh\n%s exec "%s" "$@"\n' "$environment" "$products/$program" >"$work/$program"
    chmod +x "$work/$program"
done

status=0
tests=("$work/LatchkeyPackageTests.xctest" --testing-library swift-testing)
"${tests[@]}" || status=1
Scripts/postgres.sh "${tests[@]}" --filter 'LatchkeyStoreTests|LatchkeyIdentityTests|LatchkeyServerTests' || status=1
LATCHKEY_BINARY=$work/latchkey .build/venv/bin/pytest --numprocesses 2 --dist loadfile "$@" || status=1

# The programs that a test starts inherit the sanitizer, and are not ours.
if grep --no-filename --recursive --include "report.[Ll]atchkey*" --include "report.UAFHost*" '^SUMMARY' "$reports" | sort | uniq -c; then
    echo "The reports are in $reports" >&2
    exit 1
fi
rm -rf "$reports"
echo "No $kind were reported."
exit $status
