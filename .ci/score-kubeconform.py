#!/usr/bin/env python3
"""usage: score-kubeconform.py CRDSMITH CORPUS [-v]

Publishes each project's CRDs as JSON Schema, gives its resources to kubeconform (from PATH) with
only those schemas, and compares the verdicts with a real 1.34 server's records.
"""
import functools
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

MAX_FALSE_REJECTS = 24
MAX_FALSE_ACCEPTS = 556


@functools.cache
def documents(file):
    """Returns the text of each document, so that kubeconform does the parsing."""
    texts = re.split(r"^---(?=\s|\Z).*\n?", file.read_text(encoding="utf-8"), flags=re.M)
    nodes = (yaml.compose(text, yaml.CSafeLoader) for text in texts)
    return [text for text, node in zip(texts, nodes) if isinstance(node, yaml.MappingNode)]


def judge(crdsmith, project, work):
    """Yields each resource's record with kubeconform's result."""
    schemas, inputs = work / "schemas", work / "inputs"
    subprocess.run([crdsmith, "publish", "--format", "jsonschema", "--out", schemas, project / "crds"], check=True, stderr=subprocess.DEVNULL)
    records = map(json.loads, (project / "expected-1.34.jsonl").read_text(encoding="utf-8").splitlines())
    records = [record for record in records if not record["file"].startswith("crds/")]
    inputs.mkdir()
    for index, record in enumerate(records):
        (inputs / f"{index}.yaml").write_text(documents(project / record["file"])[record["document"]], encoding="utf-8")
    location = f"{schemas}/{{{{.Group}}}}/{{{{.ResourceKind}}}}_{{{{.ResourceAPIVersion}}}}.json"
    run = subprocess.run(["kubeconform", "-strict", "-verbose", "-output", "json", "-schema-location", location, inputs], stdout=subprocess.PIPE, check=False)
    results = {int(Path(result["filename"]).stem): result for result in json.loads(run.stdout)["resources"]}
    for index, record in enumerate(records):
        yield record, results[index]


def main(crdsmith, corpus, *flags):
    counts = Counter()
    for crds in sorted(Path(corpus).glob("*/crds")):
        with tempfile.TemporaryDirectory() as work:
            for record, result in judge(crdsmith, crds.parent, Path(work)):
                accepted = record["verdict"] == "accepted"
                counts[record["verdict"]] += 1
                if accepted != (result["status"] == "statusValid"):
                    mistake = "false reject" if accepted else "false accept"
                    counts[mistake] += 1
                    if "-v" in flags:
                        print(mistake, crds.parent.name, record["file"], record["document"], result["msg"] or json.dumps(record["causes"]))
    print(f"kubeconform: {counts['false reject']} false rejects of {counts['accepted']} accepted (at most {MAX_FALSE_REJECTS}), "
          f"{counts['false accept']} false accepts of {counts['rejected']} rejected (at most {MAX_FALSE_ACCEPTS})")
    return not counts or counts["false reject"] > MAX_FALSE_REJECTS or counts["false accept"] > MAX_FALSE_ACCEPTS


if __name__ == "__main__":
    sys.exit(int(main(*sys.argv[1:])) if len(sys.argv) > 2 else __doc__)
