#!/usr/bin/env python3
"""Records what a real kube-apiserver estimates for each rule of testdata/costs/rules.txt.

APISERVER_URL and APISERVER_TOKEN must name a server on loopback. Nothing is stored in it.

The server names a cost only as a multiple of the budget, and exactly only up to 1.5 times.
So each rule goes on the items of a list, whose maxItems is varied until that is the case.
"""

import json
import math
import os
import re

from record import DRY_RUN, TESTDATA, Server

BUDGET = 10_000_000
COSTS = TESTDATA / "costs"
ITEM = json.loads((COSTS / "item.json").read_text())


def errors(server, rule, items):
    field = {"type": "array", "maxItems": items, "items": {**ITEM, "x-kubernetes-validations": [{"rule": rule}]}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": field}}}}
    ok, answer, _ = server.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions" + DRY_RUN, {
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "probes.example.com"},
        "spec": {"group": "example.com", "scope": "Cluster", "names": {"kind": "Probe", "plural": "probes"}, "versions": [version]},
    })
    return "" if ok else json.dumps(answer["details"]["causes"])


def cost(server, rule):
    """Returns the cost, or BUDGET + 1 for any that is larger, or None if the rule does not compile."""
    items = 1
    while items <= 100 * BUDGET:
        text = errors(server, rule, items)
        match = re.search(r"estimated rule cost exceeds budget by factor of (more than )?([\d.]+)x", text)
        if not text:
            items *= 50
        elif not match:
            return None
        elif items == 1:
            return BUDGET + 1
        elif (factor := float(match[2])) < 1.5 or items == 2:
            return round(factor * BUDGET / items)
        else:
            items = max(2, min(items - 1, math.ceil(1.2 * items / factor)))
    return 0


if __name__ == "__main__":
    server = Server(os.environ["APISERVER_URL"], os.environ["APISERVER_TOKEN"])
    release = re.match(r"v(\d+\.\d+)", server.must("GET", "/version")["gitVersion"])[1]
    costs = {rule: cost(server, rule) for rule in (COSTS / "rules.txt").read_text().splitlines()}
    (COSTS / f"expected-{release}.json").write_text(json.dumps(costs, indent=0, ensure_ascii=False) + "\n")
