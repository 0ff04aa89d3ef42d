#!/bin/sh
# Has a binary move a copy of a fixture's database to PostgreSQL, and writes what is then there to its postgres.sql.
# The binary must be of the fixture's own version.
#
#     Scripts/postgres.sh Scripts/dump-fixture.sh .build/debug/latchkey Tests/Fixtures/2.0.0
set -eu

[ $# = 2 ] || { echo "usage: Scripts/postgres.sh $0 BINARY FIXTURE" >&2; exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$2/latchkey.sqlite" "$2/latchkey.json" "$2/root.pem" "$2/secret" "$work"
"$1" migrate --config "$work/latchkey.json" --data "$work" --database "$LATCHKEY_TEST_POSTGRES" >/dev/null
pg_dump --no-owner --no-privileges --file "$work/dump.sql" "$LATCHKEY_TEST_POSTGRES"

# Each test loads it into a schema of its own, with any version of psql. The rows are left as they are.
sed -E -e '/^COPY /s/public\.//' -e '/^COPY /,/^\\\.$/b' \
    -e '/^(--|$|SET [a-z_]+ = .*;$|SELECT pg_catalog.set_config|\\(un)?restrict )/d' -e 's/public\.//g' \
    "$work/dump.sql" >"$2/postgres.sql"
