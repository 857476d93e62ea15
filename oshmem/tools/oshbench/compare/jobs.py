"""Runs one job on the right cores and hosts, and ends it if it hangs."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from libraries import SOURCE, Library
from suites import Placement

TESTHOSTS = str(SOURCE / "tests/testhosts")
PIN = str(Path(__file__).resolve().parent / "pin")
POLL_SECONDS = 0.1


def distinct_cores() -> list[int]:
    """One CPU of each core that this process may use."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(cores.values())


def why_not(placement: Placement) -> str:
    """Why this machine cannot place PEs so, or nothing if it can."""
    if placement.cores and len(distinct_cores()) < placement.cores:
        return f"it needs {placement.cores} cores"
    if not placement.hosts:
        return ""
    if os.geteuid() != 0:
        return "making test hosts needs root"
    probe = subprocess.run([TESTHOSTS, "1", "true"], capture_output=True, text=True, check=False)
    return f"test hosts cannot be made: {probe.stderr.strip()}" if probe.returncode else ""


def command_for(
    library: Library, placement: Placement, arguments: list[str], wrapper: list[str]
) -> list[str]:
    """The wrapper goes around the launcher alone."""
    cpus = ",".join(map(str, distinct_cores()[: placement.cores]))
    return [
        *(["taskset", "--cpu-list", cpus] if placement.cores else []),
        *([TESTHOSTS, str(placement.hosts)] if placement.hosts else []),
        *wrapper,
        *library.launcher(placement),
        *([PIN, cpus] if placement.hosts and placement.bound else []),
        str(library.oshbench),
        *arguments,
    ]


def end_session(job: subprocess.Popen[bytes]) -> None:
    """Lets the launcher tidy up first. Its PEs have process groups of their own."""
    if job.poll() is None:
        os.killpg(job.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            job.wait(3)
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if os.getsid(int(process.name)) == job.pid:
                os.kill(int(process.name), signal.SIGKILL)
    job.wait()


def run(
    command: list[str],
    environment: dict[str, str],
    log: Path,
    patience: float,
    progress: Callable[[], int],
) -> int | None:
    """Returns the job's status, or None if `progress` stood still for `patience` seconds."""
    with log.open("a", encoding="utf-8") as output:
        print("$", *command, file=output, flush=True)
        job = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        seen, deadline = progress(), time.monotonic() + patience
        while job.poll() is None:
            time.sleep(POLL_SECONDS)
            if (now := progress()) != seen:
                seen, deadline = now, time.monotonic() + patience
            elif time.monotonic() > deadline:
                return None
        return job.returncode
    finally:
        end_session(job)
