#!/usr/bin/env python3
"""usage: score-records.py CRDSMITH CORPUS

Compares what the verdict scorer leaves out with a real 1.34 server's records: that each unknown
field is reported at its own key, as found by another YAML parser, and that --stored gives the
stored object, metadata aside.
"""
import functools
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml

# These end in a block scalar with no final line break. They were recorded by posting their text,
# but kubectl ends every line with a break before it parses, and so does crdsmith.
RECORDED_WITHOUT_KUBECTL = {
    ("karpenter", "resources/v1-al2-kubelet-log-query.yaml", 1),
    ("karpenter", "resources/v1-windows-custom-userdata.yaml", 1),
}


@functools.cache
def roots(file):
    nodes = yaml.compose_all(file.read_text(encoding="utf-8"), yaml.CSafeLoader)
    return [node for node in nodes if isinstance(node, yaml.MappingNode)]


def key_positions(node, prefix=""):
    """Yields (the server's spelling, line, column) for each key below node."""
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield from key_positions(item, f"{prefix}[{index}]")
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            field = f"{prefix}.{key.value}" if prefix else key.value
            yield field, key.start_mark.line + 1, key.start_mark.column + 1
            yield from key_positions(value, field)


def outcomes(binary, project):
    """Yields (what was compared, where, whether it agrees)."""
    command = [binary, "check", "--kubernetes", "1.34", "--stored", "-o", "json", "--crds", "crds", "mutants.yaml", "resources"]
    report = json.loads(subprocess.run(command, cwd=project, capture_output=True).stdout)
    results = {(r["file"], r["document"]): r for r in report["results"]}
    for record in map(json.loads, (project / "expected-1.34.jsonl").read_bytes().splitlines()):
        if record["kind"] == "CustomResourceDefinition":
            continue
        where = record["file"], record["document"]
        result = results[where]
        if "stored" in record and (project.name, *where) not in RECORDED_WITHOUT_KUBECTL:
            ours, theirs = ({**stored, "metadata": None} for stored in (result.get("stored", {}), record["stored"]))
            yield "stored objects", where, ours == theirs
        for cause in record["causes"]:
            if cause["reason"] == "UnknownField":
                reported = {(f["field"], f["line"], f["column"]) for f in result["findings"] if f["rule"] == "unknown-field"}
                keys = set(key_positions(roots(project / record["file"])[record["document"]]))
                yield "unknown fields", where, any(field == cause["field"] for field, *_ in reported & keys)


def main(binary, corpus):
    total, passed = Counter(), Counter()
    for mutants in sorted(corpus.glob("*/mutants.yaml")):
        for what, (file, document), agrees in outcomes(binary, mutants.parent):
            total[what] += 1
            passed[what] += agrees
            if not agrees:
                print(f"FAIL {what}: {mutants.parent.name}/{file} document {document}")
    print("; ".join(f"{what} {passed[what]}/{count}" for what, count in total.items()))
    return int(passed != total or not total)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
