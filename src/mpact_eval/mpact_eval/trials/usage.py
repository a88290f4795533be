"""What a process uses, from Linux's /proc."""

import re
from pathlib import Path


def cpu_s(pid: int) -> float:
    """Of its living threads."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def memory_mb(pid: int) -> float:
    """Resident memory, with each shared page divided among its users, so that sums are true."""
    return (
        int(re.findall(r"Pss:\s*(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[0])
        * 1.024e-3
    )
