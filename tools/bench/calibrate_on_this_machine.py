#!/usr/bin/env python3
"""Tests `nnemu calibrate` with this machine in the role of a phone.

`record` runs each model in ONNX Runtime on one thread, with and without its profiler. `score` calibrates on
the profiles of every second model, predicts the others with `nnemu run`, and then swaps the two halves.
Record on an idle machine, with a Python that has onnxruntime and numpy.
"""

from __future__ import annotations

import argparse
import csv
import importlib
import json
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

# The rounds are spread over the whole recording, and each model keeps its fastest round.
ROUNDS = 6
RUNS = 9


def open_session(model: Path, profile_prefix: Path | None = None) -> Any:
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if profile_prefix:
        options.enable_profiling = True
        options.profile_file_prefix = str(profile_prefix)
    return runtime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


def load_inputs(session: Any, folder: Path) -> dict[str, Any]:
    numpy = importlib.import_module("numpy")
    return {port.name: numpy.load(folder / f"input_{at}.npy") for at, port in enumerate(session.get_inputs())}


def median_run_ms(session: Any, inputs: dict[str, Any]) -> float:
    """Returns the median CPU time of a warm run, which leaves out the time that other processes take."""
    times = []
    for _ in range(RUNS):
        start = time.thread_time()
        session.run(None, inputs)
        times.append(1e3 * (time.thread_time() - start))
    return statistics.median(times[1:])


def kernel_total_ms(profile: Path) -> float:
    """Returns the sum of the kernels' median times, by which the rounds of one model are ranked."""
    times = defaultdict(list)
    for event in json.loads(profile.read_text()):
        if event["cat"] == "Node":
            times[event["name"]].append(event["dur"] / 1e3)
    return float(sum(statistics.median(kernel) for kernel in times.values()))


def record(models: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    folders = sorted(model.parent for model in models.resolve().glob("*/model.onnx"))
    unprofiled: dict[Path, list[float]] = defaultdict(list)
    shapes = {}
    for _ in range(ROUNDS):
        for folder in folders:
            session = open_session(folder / "model.onnx")
            inputs = load_inputs(session, folder)
            shapes[folder] = {name: list(tensor.shape) for name, tensor in inputs.items() if tensor.shape}
            unprofiled[folder].append(median_run_ms(session, inputs))

            session = open_session(folder / "model.onnx", output / "round")
            median_run_ms(session, inputs)
            profile, kept = Path(session.end_profiling()), output / f"{folder.name}.json"
            if len(unprofiled[folder]) == 1 or kernel_total_ms(profile) < kernel_total_ms(kept):
                profile.replace(kept)
            else:
                profile.unlink()
    with open(output / "table.csv", "w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["model", "input_shapes", "log", "half", "unprofiled_ms"])
        for at, folder in enumerate(folders):
            row = [folder / "model.onnx", json.dumps(shapes[folder]), f"{folder.name}.json", "ab"[at % 2]]
            table.writerow([*row, f"{min(unprofiled[folder]):.4f}"])


def predict_ms(nnemu: Path, profile: Path, row: dict[str, str]) -> float:
    scenario = profile.with_name("scenario.yaml")
    scenario.write_text(
        json.dumps(
            {
                "cpu": {"profile": str(profile)},
                "values": "never",
                "models": {"net": {"file": row["model"], "input_shapes": json.loads(row["input_shapes"])}},
                "workload": [{"name": "app", "model": "net", "count": 21, "delegates": []}],
            }
        )
    )
    run = subprocess.run([nnemu, "run", scenario, "--json", "-"], stdout=subprocess.PIPE, check=True)
    return float(json.loads(run.stdout)["streams"][0]["latency_ns"]["p50"]) / 1e6


def score(nnemu: Path, recording: Path) -> None:
    table = recording / "table.csv"
    with open(table, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    errors: dict[str, list[float]] = defaultdict(list)
    for fitted in "ab":
        with tempfile.TemporaryDirectory() as scratch:
            profile = Path(scratch, "machine.yaml")
            calibrate = [str(nnemu), "calibrate", str(table), "--only", f"half={fitted}", "--output", str(profile)]
            subprocess.run(calibrate, stdout=subprocess.DEVNULL, check=True)
            for row in (row for row in rows if row["half"] != fitted):
                measured, predicted = float(row["unprofiled_ms"]), predict_ms(nnemu, profile, row)
                error = predicted / measured - 1
                print(f"{Path(row['log']).stem:<34} {measured:8.3f} ms, predicted {predicted:8.3f} ms {error:+6.0%}")
                errors[f"Calibrated on half {fitted}"].append(abs(error))
    errors["Both directions"] = [error for half in errors.values() for error in half]
    for title, group in errors.items():
        print(f"{title}: median error {statistics.median(group):.1%}, worst {max(group):.0%}, {len(group)} models")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    recorder = commands.add_parser("record")
    recorder.add_argument("models", type=Path, help="a folder of folders, each with model.onnx and input_N.npy")
    recorder.add_argument("recording", type=Path, help="the folder for the profiles and their table")
    scorer = commands.add_parser("score")
    scorer.add_argument("nnemu", type=Path, help="the program to test")
    scorer.add_argument("recording", type=Path, help="the folder that `record` filled")
    arguments = parser.parse_args()
    if arguments.command == "record":
        record(arguments.models, arguments.recording)
    else:
        score(arguments.nnemu.resolve(), arguments.recording)


if __name__ == "__main__":
    main()
