"""usage: score-diff.py CRDSMITH_BINARY SHARED

Holds diff and example to the corpus, and the witnesses of diff's own test pairs to a real server.
"""
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

binary, shared = sys.argv[1], Path(sys.argv[2]).resolve()
sys.path.insert(0, str(shared / "bin"))
from lib import apiserver  # noqa: E402

if "APISERVER_URL" not in os.environ:
    wrapper = str(shared / "bin" / "with-apiserver")
    os.execv(wrapper, [wrapper, "1.34", sys.executable, *sys.argv])


def run(*args, stdin=None):
    return subprocess.run([binary, *map(str, args)], input=stdin, capture_output=True, text=True)


def changes(old, new):
    return json.loads(run("diff", "-o", "json", old, new).stdout)["changes"]


def reworded(value):
    if isinstance(value, dict):
        return {key: "Other words." if key == "description" and isinstance(child, str) else reworded(child) for key, child in reversed(value.items())}
    return [reworded(item) for item in value] if isinstance(value, list) else value


def corpus(scratch):
    """A CRD that is the same byte for byte is not looked into, so each is also compared with a reworded copy."""
    faults, seconds, accepted, versions = [], [0, 0], 0, 0
    for crds in sorted(shared.glob("corpus/*/crds")):
        copy = scratch / f"{crds.parent.name}.json"
        documents = [d for path in sorted(crds.iterdir()) for d in yaml.load_all(path.read_text(), yaml.CBaseLoader) if d]
        stored = json.loads(run("check", "--stored", "-o", "json", crds).stdout)["results"]
        copy.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [reworded(r["stored"]) for r in stored]}))
        for i, other in enumerate([crds, copy]):
            start = time.monotonic()
            faults += [f"{c['crd']} differs from itself: {c['message']}" for c in changes(crds, other)]
            seconds[i] += time.monotonic() - start
        summary = json.loads(run("check", "-o", "json", "--crds", crds, "-", stdin=run("example", crds).stdout).stdout)["summary"]
        accepted += summary["accepted"]
        versions += sum(v["served"] == "true" for d in documents for v in d["spec"]["versions"])
    print(f"the corpus against itself: {seconds[0]:.1f} s, and reworded: {seconds[1]:.1f} s; examples accepted: {accepted}/{versions}")
    return faults + ["too few examples are accepted"] * (accepted < 0.95 * versions)


def spelt_out(schema):
    if not isinstance(schema, dict):
        return schema
    rules = {"x-kubernetes-validations": [{"rule": rule} for rule in schema["rules"]]} if "rules" in schema else {}
    return {key: spelt_out(child) for key, child in schema.items() if key != "rules"} | rules


def definition(schema, group):
    root = {"type": "object", "properties": {"spec": {"type": "object", "properties": {"x": spelt_out(schema)}}}}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": f"widgets.{group}"},
            "spec": {"group": group, "scope": "Cluster", "names": {"plural": "widgets", "kind": "Widget"},
                     "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": root}}]}}


def stored_spec(crd, change):
    """Returns None for a rejection."""
    group = crd["spec"]["group"]
    witness = {**change["witness"], "apiVersion": f"{group}/v1"}
    if "oldWitness" not in change:
        reply = apiserver.create(crd, "v1", witness)
        return reply and [reply.get("spec")]
    path = f"/apis/{group}/v1/widgets"
    _, created = apiserver.call("POST", path, {**change["oldWitness"], "apiVersion": f"{group}/v1"})
    path += "/" + created["metadata"]["name"]
    status, reply = apiserver.call("PUT", path, {**witness, "metadata": created["metadata"]})
    apiserver.call("DELETE", path)
    return [reply.get("spec")] if status == 200 else None


def witnesses(scratch):
    pairs = yaml.safe_load((Path(__file__).parent.parent / "internal/diff/testdata/pairs.yaml").read_text())
    pairs = [pair for pair in pairs if "!" in pair["want"] and "since" not in pair]
    crds, faults = apiserver.install(definition(pair[side], f"{side}{n}.example.com") for n, pair in enumerate(pairs) for side in ("old", "new"))
    count = 0
    for pair, old, new in zip(pairs, crds[::2], crds[1::2]):
        for side in ("old", "new"):
            (scratch / side).write_text(json.dumps(definition(pair[side], "example.com")))
        for change in changes(scratch / "old", scratch / "new"):
            if change["verdict"] == "breaking":
                count += 1
                if not (before := stored_spec(old, change)) or before == stored_spec(new, change):
                    faults.append(f"the server does not confirm {json.dumps(change)}")
    print(f"witnesses that a real server confirms: {count - len(faults)}/{count}")
    return faults


with tempfile.TemporaryDirectory() as directory:
    sys.exit("\n".join(corpus(Path(directory)) + witnesses(Path(directory))) or 0)
