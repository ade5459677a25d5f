#!/usr/bin/env python3
"""Turns a query log on standard input into a Tarn trace on standard output.

docs/scenarios.md says which fields are used, and what is assumed where a log is silent.
"""

import argparse
import csv
import io
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from datetime import datetime, timezone


@dataclass
class Query:
    arrival: float
    path: str
    bytes: int
    cpu: float
    name: str
    group: str = ""
    shuffle_bytes: int = 0
    observed_latency: float | None = None


def audit_fields(line: str) -> dict[str, str]:
    """A statement may hold bars and equals signs, so the first of each key counts."""
    text = line.partition("[query] ")[2].strip()
    if text.startswith("{"):
        return {key: str(value) for key, value in json.loads(text).items()}
    pairs = [part.partition("=") for part in text.split("|")]
    return {key: value for key, _, value in reversed(pairs)}


def starrocks(lines: Iterable[str], _: argparse.Namespace) -> Iterator[Query]:
    """Source: StarRocks, plugin/AuditEvent.java and qe/AuditLogBuilder.java."""
    for line in lines:
        event = audit_fields(line)
        if event.get("IsQuery", "").lower() != "true" or event.get("State") == "ERR":
            continue
        yield Query(arrival=int(event["Timestamp"]) / 1e3,
                    path=f"/{event.get('Db', '')}/{event.get('Digest') or event['QueryId']}",
                    bytes=int(event.get("ScanBytes", 0)),
                    cpu=int(event.get("CpuCostNs", 0)) / 1e9,
                    name=event["QueryId"],
                    group=event.get("ResourceGroup", ""),
                    shuffle_bytes=int(event.get("TransmittedBytes", 0)),
                    observed_latency=int(event["Time"]) / 1e3)


def swim(lines: Iterable[str], options: argparse.Namespace) -> Iterator[Query]:
    """Source: SWIM, workloadSuite/WorkloadSynthesis.pl."""
    for line in filter(str.strip, lines):
        name, submitted, _, read, shuffled, _, *paths = line.rstrip("\r\n").split("\t")
        yield Query(arrival=float(submitted), path="/" + (paths[0] if any(paths[:1]) else name),
                    bytes=int(read), cpu=int(read) / options.cpu_rate, name=name,
                    shuffle_bytes=int(shuffled))


def snowset_seconds(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp()


def snowset(lines: Iterable[str], options: argparse.Namespace) -> Iterator[Query]:
    """Source: Snowset, schema.md. It writes a missing value as a backslash and N."""
    for row in csv.DictReader(lines, restval=""):
        if options.warehouse not in (None, row["warehouseId"]):
            continue
        row = {key: "0" if value == "\\N" else value for key, value in row.items()}
        yield Query(arrival=snowset_seconds(row["createdTime"]), path="/" + row["databaseId"],
                    bytes=int(row["persistentReadBytesS3"]) + int(row["persistentReadBytesCache"]),
                    cpu=(int(row["userCpuTime"]) + int(row["systemCpuTime"])) / 1e6,
                    name=row["queryId"], group=row["warehouseId"],
                    shuffle_bytes=int(row["intDataNetSentBytes"]),
                    observed_latency=int(row["durationTotal"]) / 1e3)


class CountedLines:
    """Standard input, with the number of the last line read."""

    def __init__(self) -> None:
        self.number = 0

    def __iter__(self) -> Iterator[str]:
        text = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace", newline="")
        for self.number, line in enumerate(text, 1):
            yield line


def main() -> None:
    readers = {"starrocks": starrocks, "swim": swim, "snowset": snowset}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=readers)
    parser.add_argument("--cpu-rate", type=float, default=100e6, metavar="BYTES",
                        help="swim: what a core gets through in a second (default 100e6)")
    parser.add_argument("--warehouse", metavar="ID", help="snowset: keep only this warehouse")
    options = parser.parse_args()
    if not options.cpu_rate > 0:
        parser.error("--cpu-rate must be above zero")
    lines = CountedLines()
    try:
        queries = sorted(readers[options.format](lines, options), key=lambda query: query.arrival)
    except KeyError as missing:
        sys.exit(f"make-trace: line {lines.number}: the field {missing} is missing")
    except (ValueError, csv.Error) as fault:
        sys.exit(f"make-trace: line {lines.number}: {fault}")
    if not queries:
        sys.exit(f"make-trace: found no query in {options.format}'s format")
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(column.name for column in fields(Query))
    start = queries[0].arrival
    for query in queries:
        query.arrival = round(query.arrival - start, 6)
        out.writerow(astuple(query))


if __name__ == "__main__":
    main()
