"""The facts of the section on validation."""

from pathlib import Path
from statistics import median

from results import Json, count_hosts, draw, read, read_study, runs_of
from troff import Facts, code, figure, listed, percent, plain, plus_minus, table
from validate_report import CLEAR_DIFFERENCE, SHORTEST_S, counted, error, measured

TITLES = {"ring-balance": "ring balance", "two-choices": "two choices",
          "delay-scheduling": "delay scheduling", "sparrow": "late binding"}
FIGURE_SIZE = (620, 330)


def published_row(name: str, row: Json) -> list[str]:
    return [TITLES[name], plain(row["case"]),
            "" if row["expected"] is None else f"{row['expected']:.3f}",
            plus_minus(f"{row['ours']:.3f}", f"{row['interval']:.3f}")]


def published_facts(folder: Path) -> Facts:
    results = read(folder / "published.json")["results"]
    rows = [(result["name"], row) for result in results for row in result["rows"]]
    disagreeing = [f"{TITLES[name]} ({plain(row['case'])})" for name, row in rows
                   if not row["agrees"]]
    return {
        "published.table": table("llrr", ["result", "case", "expected", "Tarn"],
                                 (published_row(name, row) for name, row in rows)),
        "published.cases": str(len(rows)),
        "published.agreeing": str(len(rows) - len(disagreeing)),
        "published.disagreeing": f"These disagree: {listed(disagreeing)}." if disagreeing else "",
    }


def bytes_by_worker(run: Json) -> list[int]:
    return [worker["read_bytes"] for worker in run["workers"]]


def paced_facts(demo: Json) -> Facts:
    pairs = list(zip(runs_of(demo, source="simulated"), runs_of(demo, source="measured")))
    errors = [abs(simulated["makespan"] / paced["makespan"] - 1) for simulated, paced in pairs]
    return {
        "paced.hosts": str(count_hosts(demo["scenario"])),
        "paced.pairs": str(len(pairs)),
        "paced.same": str(sum(bytes_by_worker(a) == bytes_by_worker(b) for a, b in pairs)),
        "paced.median": percent(median(errors)),
        "paced.worst": percent(max(errors)),
    }


def kernel_facts(folder: Path, validation: Json) -> Facts:
    runs = counted(validation)
    worst = max(runs, key=lambda run: abs(error(run)))
    summary = validation["summary"]
    points = [(measured(run), run["predicted"], run["bound"]) for run in runs]
    hosts = [run["hosts"] for run in runs]
    found = {
        "seed": str(validation["seed"]), "machine": plain(validation["machine"]),
        "repeats": str(validation["repeats"]), "shortest": f"{SHORTEST_S:g}",
        "all_runs": str(len(validation["cases"])), "runs": str(len(runs)),
        "hosts": f"{min(hosts)} to {max(hosts)}", "gap": f"{CLEAR_DIFFERENCE:.0%}",
        "worst_case": f"{plain(worst['workload'])} under {code(worst['scheduler'])}, "
                      f"in a case of the kind {code(worst['kind'])}",
        "figure": figure(4.6, draw(folder / "figures", "predicted", "kernel", FIGURE_SIZE, points)),
    }
    singles = [abs(error(run)) for run in validation["single_worker"]]
    found["single"] = ("On one worker without limits, where only the operators' costs matter, the "
                       f"median error on TPC-H is {percent(median(singles))}." if singles else "")
    errors = ["median", "p90", "worst", "bound_median", "bound_p90", "bound_worst", "spread"]
    found |= {key: percent(summary[key]) for key in errors}
    found |= {key: str(summary[key]) for key in ["pairs", "pairs_agreeing"]}
    return {f"kernel.{key}": text for key, text in found.items()}


def facts(folder: Path, validation: Path | None) -> Facts:
    found = published_facts(folder) | paced_facts(read_study(folder / "demo"))
    found["paced.figure"] = figure(5.6, folder / "demo/figures/times.pdf")
    return found | kernel_facts(folder, read(validation)) if validation else found
