"""What a sign-in and a refresh leave in SQLite's file, and what that makes for a million users."""

import sqlite3
import time
from collections import Counter
from contextlib import closing
from typing import Any

from joserfc.jwk import ECKey
from operations.calls import Person, refresh, via, with_proof
from report import Report
from stage import Stage
from support.server import Server

# The manual's assumptions, and the default lifetimes.
USERS, SIGN_INS_A_DAY, REFRESHES_A_DAY = 1_000_000, 1, 4
AUDIT_DAYS, GRANT_DAYS = 400, 90

POPULATION = 100
AUDIT = ["audit", "audit_texts"]
OF_A_USER = ["users", "credentials", "name_words", "audit_texts"]
OF_A_DEVICE = ["devices", "device_users", "instances"]


def query(server: Server, statement: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect(server.folder / "data/latchkey.sqlite")) as database, database:
        return database.execute(statement, values).fetchall()


def sizes(server: Server) -> Counter[str]:
    """The bytes of each table with its indexes: whole pages, with the room that is unused in them."""
    pages = "SELECT tbl_name, SUM(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY tbl_name"
    return Counter(dict(query(server, pages)))


def count(server: Server, rows: str) -> int:
    return int(query(server, f"SELECT COUNT(*) FROM {rows}")[0][0])


def age(server: Server) -> None:
    """SQLite stores small numbers in fewer bytes, so these go on from where a million users would have left them."""
    records = USERS * SIGN_INS_A_DAY * 2 * AUDIT_DAYS
    query(server, "INSERT INTO audit (id, occurred_at, event, details) VALUES (?, unixepoch(), 'aged', '{}')", records)
    # A baseline may have no such table.
    if "audit_texts" in sizes(server):
        query(server, "INSERT INTO audit_texts VALUES (?, 'aged', unixepoch())", 3 * USERS)


def bytes_of_a_sign_in(stage: Stage, server: Server) -> tuple[float, int]:
    """Those in the audit trail, and how many sign-ins were measured. A first load stores what each user has once."""
    stage.load("passkey", server, 8)
    before, grants = sizes(server), count(server, "grants")
    for _ in range(3):
        stage.load("passkey", server, 8)
    sign_ins = count(server, "grants") - grants
    growth = sizes(server) - before
    return sum(growth[table] for table in AUDIT) / sign_ins, sign_ins


def bytes_of_a_refresh(stage: Stage, server: Server) -> tuple[float, int]:
    send = via(server)
    token = Person(server, send).enrol().sign_in()["refresh_token"]
    # Not by pages, in whose free room a few records could hide.
    stored = "SELECT SUM(payload) FROM dbstat JOIN sqlite_master USING (name) WHERE tbl_name IN (?, ?)"
    before = query(server, stored, *AUDIT)[0][0]
    refreshes = max(1, int(stage.seconds * 50))
    for _ in range(refreshes):
        token = send(refresh(token), 200)["refresh_token"]
    return (query(server, stored, *AUDIT)[0][0] - before) / refreshes, refreshes


def grants_of_a_device(server: Server) -> int:
    """What an app holds that has a DPoP key and revokes nothing: one, or else one for each day that a grant lasts."""
    send, key = via(server), ECKey.generate_key("P-256")
    person = Person(server, send).enrol()
    for _ in range(3):
        # The server's times are whole seconds.
        time.sleep(1)
        tokens = send(with_proof(person.redemption(), key, server), 200)
        send(with_proof(refresh(tokens["refresh_token"]), key, server), 200)
    held = len(server.admin("GET", f"/users/{person.id}/grants").json()["grants"])
    return 1 if held == 1 else GRANT_DAYS * SIGN_INS_A_DAY


def bytes_of_a_user(stage: Stage, server: Server, grants: int) -> float:
    """With a passkey and an attested device, but without the trail's records."""
    before = sizes(server)
    stage.load("attested", server, min(stage.connections, POPULATION))
    after = sizes(server)
    account = sum(after[table] for table in OF_A_USER) / count(server, "users")
    device = sum(after[table] - before[table] for table in OF_A_DEVICE) / count(server, "devices")
    return account + device + grants * after["grants"] / count(server, "grants")


def measure(stage: Stage, report: Report) -> None:
    with stage.server(POPULATION) as server:
        age(server)
        sign_in, sign_ins = bytes_of_a_sign_in(stage, server)
        routine, refreshes = bytes_of_a_refresh(stage, server)
        grants = grants_of_a_device(server)
        user = bytes_of_a_user(stage, server, grants)
    report.at_most("Audit trail that a sign-in keeps, with its indexes (bytes)", sign_in, 220, f"of {sign_ins:,}")
    report.at_most("Audit trail that a routine refresh keeps (bytes)", routine, 0, f"of {refreshes:,}")
    trail = AUDIT_DAYS * (SIGN_INS_A_DAY * sign_in + REFRESHES_A_DAY * routine)
    parts = f"a user: {trail:,.0f} bytes of trail, and {user:,.0f} more; grants a device: {grants}"
    report.at_most(f"Disk for {USERS:,} users on SQLite (GB)", USERS * (trail + user) / 1e9, 100, parts)
