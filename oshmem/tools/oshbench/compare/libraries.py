"""Finds the libraries to compare, builds oshbench against each, and knows how each is launched."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from suites import Placement

OSHBENCH_SOURCE = Path(__file__).resolve().parent.parent
ISOMER = "Isomer"
# On one host Open MPI needs no network, but would listen on every interface.
LOOPBACK_ONLY = {
    "UCX_NET_DEVICES": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


class BenchError(Exception):
    """A mistake that the user can put right."""


@dataclass(frozen=True)
class Library:
    name: str
    prefix: Path
    oshbench: Path

    def environment(self, placement: Placement | None = None) -> dict[str, str]:
        environment = dict(os.environ, LC_ALL="C")
        if placement and placement.hosts == placement.pes:
            # The test hosts share a kernel, so UCX could otherwise copy straight between them.
            environment["UCX_TLS"] = "tcp,self"
        if self.name != ISOMER:
            environment["PATH"] = f"{self.prefix / 'bin'}{os.pathsep}{environment['PATH']}"
            environment["OMPI_ALLOW_RUN_AS_ROOT"] = "1"
            environment["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"] = "1"
            if placement and not placement.hosts:
                environment.update(LOOPBACK_ONLY)
        return environment

    def launcher(self, placement: Placement) -> list[str]:
        command = [str(self.prefix / "bin/oshrun"), "-np", str(placement.pes)]
        if placement.hosts:
            slots = placement.pes // placement.hosts
            hosts = ",".join(f"host{i + 1}:{slots}" for i in range(placement.hosts))
            command += ["--host", hosts, "-x", "UCX_TLS"]
        if placement.hosts or not placement.bound:
            command += ["--bind-to", "none"]
        if self.name == ISOMER:
            return command

        # Without this, Open MPI's memory hooks and UCX's clash and it crashes in shmem_finalize.
        command += ["--mca", "memory", "^patcher"]
        if placement.bound and not placement.hosts:
            command += ["--bind-to", "core"]
        if placement.cores and placement.pes > placement.cores:
            command += ["--oversubscribe", "--mca", "mpi_yield_when_idle", "1"]
        return command

    def rows(self, patterns: list[str]) -> list[str]:
        """The rows that the patterns name. With none, all rows, without their sizes."""
        command = [str(self.oshbench), "--list", "--", *patterns]
        listing = subprocess.run(command, capture_output=True, text=True, check=False)
        if listing.returncode != 0:
            raise BenchError(listing.stderr.strip())
        return [line.split()[0].removesuffix("/SIZE") for line in listing.stdout.splitlines()]

    def build(self) -> None:
        """Every library gets the same source, compiler and flags."""
        oshcc = self.prefix / "bin/oshcc"
        inputs = [*OSHBENCH_SOURCE.glob("*.[ch]"), oshcc, *self.prefix.glob("include/shmem*.h")]
        newest = max(path.stat().st_mtime for path in inputs)
        if self.oshbench.exists() and self.oshbench.stat().st_mtime > newest:
            return
        print(f"Building oshbench against {self.name}", flush=True)
        sources = sorted(str(path) for path in OSHBENCH_SOURCE.glob("*.c"))
        command = [str(oshcc), "-O2", "-pthread", *sources, "-ldl", "-o", str(self.oshbench)]
        environment = dict(self.environment(), OSHMEM_CC=os.environ.get("CC", "cc"))
        if subprocess.run(command, env=environment, check=False).returncode != 0:
            raise BenchError(f"oshbench does not build with {oshcc}")


def open_mpi_version(prefix: Path) -> str | None:
    if not all(os.access(prefix / "bin" / tool, os.X_OK) for tool in ("oshcc", "oshrun")):
        return None
    command = [str(prefix / "bin/oshrun"), "--version"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    found = re.search(r"\((?:Open MPI|OpenRTE)\) (\d+\.\d+\.\d+)", answer.stdout + answer.stderr)
    return found[1] if found else None


def find_isomer(build: Path) -> Library:
    return Library(ISOMER, build, build / "bench/oshbench-isomer")


def find_peers(build: Path, words: list[str]) -> list[Library]:
    """The Open MPIs at these prefixes and, unless one word is "none", the system's."""
    prefixes = [Path(word) for word in words if word != "none"]
    peers: dict[str, Library] = {}
    for prefix in prefixes if "none" in words else [Path("/usr"), *prefixes]:
        version = open_mpi_version(prefix)
        if version:
            binary = build / f"bench/oshbench-ompi-{version}"
            peers[version] = Library(f"Open MPI {version}", prefix.resolve(), binary)
        elif prefix in prefixes:
            raise BenchError(f"{prefix}/bin does not hold Open MPI's oshcc and oshrun")
    return list(peers.values())
