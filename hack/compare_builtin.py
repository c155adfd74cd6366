#!/usr/bin/env python3
"""Compares crdsmith with a real kube-apiserver on objects of built-in kinds.

    compare_builtin.py CRDSMITH RELEASE FILE...

APISERVER_URL and APISERVER_TOKEN must name a throwaway server on loopback. Each object is sent as a
dry run of a create. Objects of other kinds, and CRDs, are passed over.
"""

import json
import os
import subprocess
import sys
import urllib.parse
from collections import Counter

import yaml

from record import CRD, DRY_RUN, Server


def routes(server):
    """Returns the path and scope of each kind that the server can create."""
    versions = ["v1"] + [v["groupVersion"] for g in server.call("GET", "/apis")[1]["groups"] for v in g["versions"]]
    found = {}
    for version in versions:
        base = ("/apis/" if "/" in version else "/api/") + version
        for resource in server.call("GET", base)[1].get("resources", []):
            if "/" not in resource["name"] and "create" in resource["verbs"]:
                found[version, resource["kind"]] = base, resource["name"], resource["namespaced"]
    return found


def compare(ok, answer, warnings, result):
    """Returns how crdsmith's result differs from the server's answer, and the details."""
    errors = [f for f in result["findings"] if f["severity"] == "error"]
    if ok and errors:
        return "false reject", errors[0].get("field", "") + ": " + errors[0].get("serverMessage", errors[0]["message"])
    if not ok and not errors:
        return "false accept", answer["message"]
    if ok:
        said = {f["serverMessage"] for f in result["findings"] if f["rule"] == "server-warning"}
        return ("other warnings", " | ".join(sorted(said ^ set(warnings)))) if said != set(warnings) else ("agree", "")
    fields = {cause.get("field", "") for cause in answer.get("details", {}).get("causes", [])} - {""}
    missing = fields - {f.get("field") for f in errors}
    return ("missed field", ", ".join(sorted(missing))) if missing else ("agree", "")


def main(binary, release, *files):
    server = Server(os.environ["APISERVER_URL"], os.environ["APISERVER_TOKEN"])
    served, tally = routes(server), Counter()
    for file in files:
        run = subprocess.run([binary, "check", "--config=", "--kubernetes", release, "-o", "json", file], capture_output=True, check=False)
        with open(file, encoding="utf-8") as text:
            objects = [o for o in yaml.load_all(text, yaml.CSafeLoader) if o]
        for sent, result in zip(objects, json.loads(run.stdout)["results"], strict=True):
            route = served.get((sent["apiVersion"], sent["kind"]))
            if not route or sent["kind"] == CRD:
                continue
            base, resource, is_namespaced = route
            metadata = sent.get("metadata") or {}
            if is_namespaced:
                base += "/namespaces/" + urllib.parse.quote(str(metadata.get("namespace") or "default"), safe="")
            result["findings"] = result.get("findings") or []
            try:
                outcome, detail = compare(*server.call("POST", f"{base}/{resource}{DRY_RUN}", sent), result)
            except SystemExit as refusal:  # such as a name that is taken, or a class that the cluster lacks
                outcome, detail = "depends on the cluster", str(refusal)
            tally[outcome] += 1
            if outcome != "agree":
                print(f"{outcome}: {sent['kind']} at {file}:{result['line']}: {detail:.400}")
    print(release, *(f"{count} {outcome}" for outcome, count in tally.most_common()), sep=", ")


if __name__ == "__main__":
    main(*sys.argv[1:])
