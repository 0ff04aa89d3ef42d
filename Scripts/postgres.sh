#!/bin/sh
# Runs a command beside a private PostgreSQL on loopback, whose URL is in LATCHKEY_TEST_POSTGRES.
#
#     Scripts/postgres.sh swift test
set -eu

[ $# -gt 0 ] || { echo "usage: $0 COMMAND [ARGUMENT]..." >&2; exit 2; }
bin=$(pg_config --bindir 2>/dev/null || true)
[ -x "$bin/initdb" ] || { echo "$0: PostgreSQL's server is missing; install the package postgresql" >&2; exit 1; }

# PostgreSQL refuses to run as root.
as_owner() (
    cd "$folder"
    if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi
)

stop() {
    as_owner "$bin/pg_ctl" stop -D data -m immediate >/dev/null 2>&1 || true
    rm -rf "$folder"
}

folder=$(mktemp -d)
trap stop EXIT
trap 'exit 130' INT TERM
password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "$password" >"$folder/password"
[ "$(id -u)" != 0 ] || chown -R postgres "$folder"

# A locale that does not sort as bytes, like those that operators have.
as_owner env LC_ALL=C "$bin/initdb" -D data -U latchkey --pwfile password -A password -E UTF8 --no-sync \
    --locale C --locale-provider icu --icu-locale en-US >/dev/null
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
# Many tests run at once, each in a schema of its own, and none of them cuts the power.
options="-h 127.0.0.1 -p $port -k '' -c fsync=${POSTGRES_FSYNC:-off} -c max_connections=300 -c max_locks_per_transaction=256"
as_owner "$bin/pg_ctl" start -D data -w -l log -o "$options -c autovacuum=off" >/dev/null || { cat "$folder/log" >&2; exit 1; }

LATCHKEY_TEST_POSTGRES="postgresql://latchkey:$password@127.0.0.1:$port/postgres" "$@"
