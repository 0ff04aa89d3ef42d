"""How often the server's process asks the heap for memory, its C libraries included."""

import subprocess
import sys
from pathlib import Path

from report import Report
from stage import Stage


def measure(stage: Stage, users: int, report: Report) -> None:
    library, counter = stage.folder / "count_allocations.so", stage.folder / "allocations"
    source = Path(__file__).with_name("count_allocations.c")
    subprocess.run(["cc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library, source], check=True)
    counter.write_bytes(bytes(8))

    def total() -> int:
        return int.from_bytes(counter.read_bytes(), sys.byteorder)

    with stage.server(users) as server:
        server.environment |= {"LD_PRELOAD": str(library), "LATCHKEY_ALLOCATIONS": str(counter)}
        # The first load prepares the statements and fills the caches.
        stage.load("passkey", server.restart(), milliseconds=int(stage.seconds * 200))
        before = total()
        count = stage.load("passkey", server, warm_up=False)["count"]
        each = (total() - before) / count
    report.at_most("Heap allocations for a passkey sign-in", each, 450, f"of {count:,}")
