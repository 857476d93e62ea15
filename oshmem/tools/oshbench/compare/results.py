"""What the rounds measured, and what follows from it."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from libraries import ISOMER, BenchError
from suites import Row, Suite

VERSION = 1
# Twice the bytes should take from about as long to about twice as long.
CLIFF_UP, CLIFF_DOWN = 3.0, 1 / 1.5


@dataclass
class Results:
    """Of one suite. Both `values` and `failures` are indexed by library, then by row."""

    libraries: list[str]
    rounds: int = 0
    skipped: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    values: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    failures: dict[str, dict[str, list[str]]] = field(default_factory=dict)

    def add(self, library: str, name: str, value: float, unit: str) -> None:
        self.values.setdefault(library, {}).setdefault(name, []).append(value)
        self.units[name] = unit

    def fail(self, library: str, name: str, why: str) -> None:
        self.failures.setdefault(library, {}).setdefault(name, []).append(why)

    def samples(self, library: str, name: str) -> list[float]:
        return self.values.get(library, {}).get(name, [])

    def median(self, library: str, name: str) -> float | None:
        samples = self.samples(library, name)
        return statistics.median(samples) if samples else None

    def spread(self, library: str, name: str) -> float | None:
        """The interquartile range of the rounds, as a fraction of their median."""
        samples = self.samples(library, name)
        if len(samples) < 2:
            return None
        low, median, high = statistics.quantiles(samples, method="inclusive")
        return (high - low) / median if median else None

    def best_peer(self, name: str) -> float | None:
        medians = (self.median(library, name) for library in self.libraries if library != ISOMER)
        return min((median for median in medians if median is not None), default=None)

    def baseline(self, row: Row) -> float | None:
        return self.median(ISOMER, row.against) if row.against else self.best_peer(row.name)

    def ratio(self, row: Row) -> float | None:
        ours, theirs = self.median(ISOMER, row.name), self.baseline(row)
        return theirs / ours if ours and theirs else None

    def met(self, row: Row) -> bool | None:
        """None if there is no target, or nothing to compare with."""
        if row.target is None or self.baseline(row) is None:
            return None
        return (self.ratio(row) or 0) >= row.target

    def steps(self, names: list[str]) -> list[tuple[float, str]]:
        """For each size of a sweep, Isomer's time over its time at half that size."""
        times = [self.median(ISOMER, name) for name in names]
        pairs = zip(times, times[1:], names[1:])
        return [(after / before, name) for before, after, name in pairs if before and after]


def series(suite: Suite) -> dict[str, list[str]]:
    """A sweep's row names, in order of size, under their name without the size."""
    grouped: dict[str, list[str]] = {}
    for row in suite.rows:
        grouped.setdefault(row.name.partition("/")[0], []).append(row.name)
    return grouped


def save(path: Path, measured: dict[str, Results]) -> None:
    suites = {name: asdict(results) for name, results in measured.items()}
    path.write_text(json.dumps({"version": VERSION, "suites": suites}) + "\n", encoding="utf-8")


def load(path: Path) -> dict[str, Results]:
    try:
        saved = json.loads(path.read_text(encoding="utf-8"))
        if saved["version"] != VERSION:
            raise ValueError(f"its version is {saved['version']}, not {VERSION}")
        return {name: Results(**fields) for name, fields in saved["suites"].items()}
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"{path} does not hold results of make bench: {error}") from error
