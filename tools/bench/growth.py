#!/usr/bin/env python3
"""Measures how each command's CPU time grows when a scenario is made ten times as large.

It prints a Markdown table of the ratios, and exits with status 1 if one is above the limit.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FACTOR = 10
LIMIT = 14

Mapping = dict[str, Any]


def chain(nodes: int) -> Mapping:
    """Returns a model in which every tenth node is one that the devices do not support."""
    return {
        "inputs": {"t0": {"type": "float32", "shape": [4]}},
        "operations": [
            {"op": "MUL" if at % 10 == 9 else "ADD", "inputs": [f"t{at}", "t0", 0], "outputs": [f"t{at + 1}"]}
            for at in range(nodes)
        ],
        "outputs": [f"t{nodes}"],
    }


def device(name: str, access: str = "nnapi", slots: int = 1) -> Mapping:
    return {
        "name": name,
        "access": access,
        "slots": slots,
        "supports": {"except": ["MUL"]},
        "latency": {"dispatch": {"lognormal": {"median": "50us", "p99": "100us"}}, "operations": {"ADD": "10us"}},
    }


def scenario(devices: list[Mapping], workload: list[Mapping], nodes: int = 11) -> Mapping:
    return {
        "cpu": {"latency": {"operations": {"ADD": "100us", "MUL": "20us"}}},
        "devices": devices,
        "models": {"chain": chain(nodes)},
        "workload": workload,
    }


def streams(size: int, count: int, access: str = "nnapi") -> Mapping:
    """Returns streams that start together, and so all wait for the one device at the same time."""
    workload = [{"name": f"s{at}", "model": "chain", "count": count} for at in range(size)]
    return scenario([device("d0", access)], workload)


def framework_streams(size: int, count: int) -> Mapping:
    return streams(size, count, "direct")


def crowded_streams(size: int, count: int) -> Mapping:
    """Returns streams that miss their bound only while most of them run, so few can be left out in shrinking."""
    crowded = streams(size, count)
    for stream in crowded["workload"]:
        stream["expect"] = {"max": f"< {size * 80}us"}
    return crowded


def devices(size: int, count: int, access: str = "nnapi") -> Mapping:
    workload = [{"name": "s0", "model": "chain", "count": count}]
    return scenario([device(f"d{at}", access) for at in range(size)], workload)


def direct_devices(size: int, count: int) -> Mapping:
    return devices(size, count, "direct")


def devices_with_streams(size: int, count: int) -> Mapping:
    workload = [
        {"name": f"s{at}", "model": "chain", "count": count, "devices": [f"d{at}", "cpu"]} for at in range(size)
    ]
    return scenario([device(f"d{at}") for at in range(size)], workload)


def stages(size: int, count: int, branches: bool = False) -> Mapping:
    listed: list[Mapping] = [
        {"name": f"t{at}", **({"cpu": "50us"} if at % 2 else {"model": "chain"}), **({"after": []} if branches else {})}
        for at in range(size)
    ]
    return scenario([device("d0", "direct")], [{"name": "s0", "count": count, "stages": listed}])


def parallel_stages(size: int, count: int) -> Mapping:
    return stages(size, count, branches=True)


def nodes(size: int, count: int, access: str = "nnapi") -> Mapping:
    return scenario([device("d0", access)], [{"name": "s0", "model": "chain", "count": count}], size)


def framework_nodes(size: int, count: int) -> Mapping:
    made = nodes(size, count, "direct")
    made["workload"][0]["delegates"] = [{"device": "d0", "max_partitions": 0}]
    return made


def models(size: int, count: int) -> Mapping:
    made = streams(size, count)
    made["models"] = {f"m{at}": chain(11 + at % 10) for at in range(size)}
    for at, stream in enumerate(made["workload"]):
        stream["model"] = f"m{at}"
    return made


@dataclass(frozen=True)
class Family:
    """A kind of scenario. `make` takes its size and the number of executions of each stream."""

    name: str
    make: Callable[[int, int], Mapping]
    size: int  # This is the smaller size for a command that makes one run.
    least: int = 20  # No command gets a smaller size than this.


@dataclass(frozen=True)
class Command:
    """A command line, without the scenario. One that makes many runs gets a smaller and shorter scenario."""

    name: str
    arguments: str
    count: int = 200
    size_divisor: int = 1
    only: tuple[str, ...] = ()  # If it is not empty, these are the only families that the command can take.
    never: tuple[str, ...] = ()


FAMILIES = [
    Family("NNAPI streams", streams, 500),
    Family("framework streams", framework_streams, 500),
    Family("crowded streams", crowded_streams, 500),
    Family("NNAPI devices", devices, 25, 25),
    Family("direct devices", direct_devices, 25, 25),
    Family("devices with streams", devices_with_streams, 25, 25),
    Family("stages in a chain", stages, 500),
    Family("parallel stages", parallel_stages, 500),
    Family("NNAPI nodes", nodes, 2000),
    Family("framework nodes", framework_nodes, 2000),
    Family("models", models, 200),
]

COMMANDS = [
    Command("run", "run"),
    Command("--json", "run --json out.json", count=20),
    Command("--html", "run --html out.html", count=20),
    Command("--trace", "run --trace out.trace.json", count=5),
    Command("explain", "explain --threads 1", count=10, size_divisor=10),
    Command("compare", "compare --threads 1 --vary seed=1,2,3,4 --json out.json", count=20, size_divisor=2),
    Command("explore", "explore --threads 1 --invent-faults --runs 30", count=10, size_divisor=25),
    # Each stream has an option for each device, so ten times both is a hundred times the options.
    Command("tune", "tune --threads 1 --runs 10", count=10, size_divisor=25, never=("devices with streams",)),
    Command("coverage", "coverage --threads 1 --device d0 --scenario", only=("nodes", "models")),
]


@dataclass(frozen=True)
class Cost:
    amount: float  # This is in seconds of CPU time, or in instructions.
    megabytes: float


def run_once(command: list[str], folder: Path) -> Cost:
    """Runs a command that may fail an expectation, and stops the script if it ends in any other way."""
    for output in folder.glob("out.*"):
        output.unlink()
    with (folder / "errors").open("w") as errors:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}:\n{(folder / 'errors').read_text()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def count_instructions(command: list[str], folder: Path) -> Cost:
    cost = run_once(
        ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=out.counts", *command], folder
    )
    total = re.findall(r"^summary: (\d+)", (folder / "out.counts").read_text(), re.MULTILINE)
    return Cost(float(total[0]), cost.megabytes)


def measure(options: argparse.Namespace, family: Family, command: Command, folder: Path) -> float:
    small = max(family.size // command.size_divisor, family.least)
    costs = []
    for size in (small, FACTOR * small):
        file = f"{family.name}-{command.name.lstrip('-')}-{size}.yaml".replace(" ", "-")
        (folder / file).write_text(json.dumps(family.make(size, command.count)))
        line = [str(options.nnemu.resolve()), *command.arguments.split(), file]
        if options.instructions:
            costs.append(count_instructions(line, folder))
        else:
            costs.append(min((run_once(line, folder) for _ in range(options.repeat)), key=lambda cost: cost.amount))
    print(
        f"{family.name}, {command.name}: {small} to {FACTOR * small}, {costs[0].amount:.3g} to {costs[1].amount:.3g}"
        f" {'instructions' if options.instructions else 's'}, {costs[0].megabytes:.0f} to {costs[1].megabytes:.0f} MB",
        file=sys.stderr,
    )
    return costs[1].amount / costs[0].amount


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nnemu", type=Path, nargs="?", default=Path("build/bin/nnemu"), help="the program to time")
    parser.add_argument("--family", default="", help="a regular expression that selects rows")
    parser.add_argument("--command", default="", help="a regular expression that selects columns")
    parser.add_argument("--repeat", type=int, default=3, help="take the fastest of this many runs (default: 3)")
    parser.add_argument("--instructions", action="store_true", help="count instructions with Valgrind instead")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the scenarios in this folder")
    options = parser.parse_args()
    if not os.access(options.nnemu, os.X_OK):
        parser.error(f"{options.nnemu} is not a program. Build nnemu, or give its path.")
    return options


def main() -> int:
    options = parse_options()
    commands = [command for command in COMMANDS if re.search(options.command, command.name)]
    rows = [["Ten times the", *(f"`{command.name}`" for command in commands)], ["---"] * (len(commands) + 1)]
    worst = 0.0
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for family in (family for family in FAMILIES if re.search(options.family, family.name)):
            rows.append([family.name])
            for command in commands:
                applies = family.name not in command.never and (not command.only or family.name.endswith(command.only))
                ratio = measure(options, family, command, folder) if applies else 0
                rows[-1].append(f"{ratio:.1f}x" if applies else "")
                worst = max(worst, ratio)
    for row in rows:
        print(f"| {' | '.join(row)} |")
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
