"""Times check beside its peers, as medians of interleaved runs. Run it through bench-check."""
import itertools
import json
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

scratch, workload = Path(sys.argv[1]), Path(sys.argv[2])
runs, wanted = int(sys.argv[3]) if sys.argv[3:] else 5, sys.argv[4:]
crds, resources = workload / "crds", workload / "resources"
files = sorted(resources.rglob("*.yaml"))
check = f"crdsmith check -o json --crds {shlex.quote(str(crds))}"


def bare_schemas():
    """kubeconform gets its schemas beforehand, and without descriptions."""
    def bare(node):
        return {k: v for k, v in node.items() if not (k.lower().endswith("description") and isinstance(v, str))}
    subprocess.run(["crdsmith", "publish", "--format", "jsonschema", "--out", scratch / "schemas", crds], check=True, capture_output=True)
    for path in (scratch / "schemas").glob("*/*.json"):
        path.write_text(json.dumps(json.loads(path.read_text(), object_hook=bare)))
    return f"{scratch}/schemas/{{{{.Group}}}}/{{{{.ResourceKind}}}}_{{{{.ResourceAPIVersion}}}}.json"


def tenfold():
    for copy in range(10):
        shutil.copytree(resources, scratch / "tenfold" / str(copy))
    return scratch / "tenfold"


def write(name, pieces):
    with open(scratch / name, "w", encoding="utf-8") as file:
        file.writelines(pieces)
    return scratch / name


def large_list():
    """The workload's documents over and over, laid out as kubectl get does."""
    def items():
        size = 0
        documents = [text for path in files for text in path.read_text(encoding="utf-8").split("---\n")]
        for number, text in enumerate(itertools.cycle(documents)):
            text = re.sub(r"(?m)^(metadata:\n(?: .*\n)*? +name: [\"']?)", rf"\g<1>n{number}", text, count=1)
            item = "-\n" + "".join("  " + line for line in text.splitlines(keepends=True) if not line.startswith("..."))
            yield re.sub(r"\A-\n  (?=\w)", "- ", item)
            if (size := size + len(item)) > 200e6:
                return
    return write("list.yaml", itertools.chain(["apiVersion: v1\nitems:\n"], items(), ["kind: List\n"]))


def refusal(name, *pieces):
    head = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"
    return f"ulimit -v 4194304; exec {check} {write(name, itertools.chain([head], *pieces))}"


def quoted(path):
    return shlex.quote(str(path))


cases = {
    "workload": lambda: f"{check} {quoted(resources)}",
    "kubeconform": lambda: f"kubeconform -strict -n 2 -summary -schema-location '{bare_schemas()}' {quoted(resources)}",
    "tenfold": lambda: f"{check} {tenfold()}",
    "one-file": lambda: f"{check} {quoted(files[0])}",
    "kubectl-validate": lambda: f"kubectl-validate --version 1.30 --local-crds {quoted(crds)} {quoted(files[0])}",
    "list": lambda: f"{check} {large_list()}",
    "list-stdin": lambda: f"cat {large_list()} | {check} -",
    "alias-bomb": lambda: refusal("bomb.yaml", ["a0: &a0 [x]\n"], (f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(30))),
    "nested-lists": lambda: refusal("nested.yaml", ["spec: ", "[" * 100_000, "]" * 100_000]),
    "large-object": lambda: refusal("large.yaml", ["spec:\n"], (f"  key{i:09}: {'x' * 43}\n" for i in range(3_000_000))),
}
commands = {name: make() for name, make in cases.items() if name in wanted or not wanted}
samples = {name: [] for name in commands}
for _, (name, command) in itertools.product(range(runs), commands.items()):
    with open(scratch / f"{name}.out", "wb") as out:
        start = time.perf_counter()
        run = subprocess.run(["/usr/bin/time", "-q", "-f", "%U %S %M", "bash", "-c", command], stdout=out, stderr=subprocess.PIPE, text=True)
    wall = time.perf_counter() - start
    if run.returncode > 1:  # 1 is a rejected document
        sys.exit(f"{name}: exit status {run.returncode}\n{run.stderr}")
    user, system, kilobytes = map(float, run.stderr.split()[-3:])
    samples[name].append((wall, user + system, kilobytes / 1024))
for name, rows in samples.items():
    wall, cpu, memory = map(statistics.median, zip(*rows))
    outcome = (scratch / f"{name}.out").read_text().splitlines()[-1].removeprefix('], "summary": ')
    print(f"{name:17} {wall:6.2f} s {cpu:6.2f} s CPU {memory:5.0f} MiB  {outcome[-70:]}")
