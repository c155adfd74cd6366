"""Times check beside its peers, as medians of interleaved runs. Run it through bench-check."""
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, NamedTuple

from bench_inputs import Inputs

scratch, workload = Path(sys.argv[1]), Path(sys.argv[2])
runs, wanted = int(sys.argv[3]) if sys.argv[3:] else 5, sys.argv[4:]
inputs = Inputs(scratch, workload)
crds, resources, first = inputs.crds, inputs.resources, inputs.files[0]
check = ["crdsmith", "check", "-o", "json", "--crds", crds]
kubeconform = ["kubeconform", "-strict", "-n", "2", "-summary", "-schema-location"]


class Case(NamedTuple):
    command: list
    is_warm: bool = False  # the cache is filled once, and not emptied before each run
    before: Callable = lambda: None


def edited(path, file):
    """A warm run on path, before which an object in file gets a name that it never had."""
    text, numbers = file.read_text(encoding="utf-8"), itertools.count()
    return Case(check + [path], True, lambda: file.write_text(inputs.renamed(text, f"e{next(numbers)}"), encoding="utf-8"))


def refusal(name, *pieces):
    head = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"
    return Case(["bash", "-c", 'ulimit -v 4194304; exec "$@"', "-", *check, inputs.write(name, itertools.chain([head], *pieces))])


cases = {
    "workload": lambda: Case(check + [resources]),
    "no-cache": lambda: Case(check + ["--no-cache", resources]),
    "one-changed": lambda: edited(inputs.copy(), inputs.copy() / first.relative_to(resources)),
    "kubeconform": lambda: Case(kubeconform + [inputs.custom_schemas(), resources]),
    "tenfold": lambda: Case(check + [inputs.tenfold()]),
    "one-file": lambda: Case(check + [first]),
    "kubectl-validate": lambda: Case(["kubectl-validate", "--version", "1.30", "--local-crds", crds, first]),
    "one-file-warm": lambda: Case(check + [first], True),
    "one-file-edited": lambda: edited(*[inputs.write("one.yaml", [first.read_text(encoding="utf-8")])] * 2),
    "one-file-kubeconform": lambda: Case(kubeconform + [inputs.custom_schemas(), first]),
    "builtin": lambda: Case(["crdsmith", "check", "-o", "json", inputs.builtin()]),
    "builtin-kubeconform": lambda: Case(kubeconform + [inputs.builtin_schemas(), inputs.builtin()]),
    "list": lambda: Case(check + [inputs.large_list()]),
    "list-stdin": lambda: Case(["bash", "-c", 'cat "$0" | "$@"', inputs.large_list(), *check, "-"]),
    "alias-bomb": lambda: refusal("bomb.yaml", ["a0: &a0 [x]\n"], (f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(30))),
    "nested-lists": lambda: refusal("nested.yaml", ["spec: ", "[" * 100_000, "]" * 100_000]),
    "large-object": lambda: refusal("large.yaml", ["spec:\n"], (f"  key{i:09}: {'x' * 43}\n" for i in range(3_000_000))),
}


def measure(name, case):
    """Returns the seconds on the clock and of CPU, and the peak memory in MB."""
    cache = scratch / "caches" / name
    if not case.is_warm:
        shutil.rmtree(cache, ignore_errors=True)
    case.before()
    with open(scratch / f"{name}.out", "wb") as out:
        start = time.perf_counter()
        run = subprocess.run(["/usr/bin/time", "-q", "-f", "%U %S %M", *case.command],
                             stdout=out, stderr=subprocess.PIPE, text=True, env=os.environ | {"XDG_CACHE_HOME": str(cache)})
    wall = time.perf_counter() - start
    if run.returncode > 1:  # 1 is a rejected document
        sys.exit(f"{name}: exit status {run.returncode}\n{run.stderr}")
    user, system, kibibytes = map(float, run.stderr.split()[-3:])
    return wall, user + system, kibibytes * 1024 / 1e6


chosen = {name: make() for name, make in cases.items() if name in wanted or not wanted}
for name, case in chosen.items():
    if case.is_warm:
        measure(name, case)
samples = {name: [] for name in chosen}
for _, (name, case) in itertools.product(range(runs), chosen.items()):
    samples[name].append(measure(name, case))
for name, rows in samples.items():
    wall, cpu, memory = map(statistics.median, zip(*rows))
    outcome = (scratch / f"{name}.out").read_text().splitlines()[-1].removeprefix('], "summary": ')
    print(f"{name:20} {wall:7.3f} s {cpu:6.2f} s CPU {memory:5.0f} MB  {outcome[-70:]}")
