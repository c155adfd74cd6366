#!/usr/bin/env python3
"""Records a real kube-apiserver's answers under testdata/.

    record.py definitions boundaries    # either or both
    record.py boundaries/NAME           # one probe

APISERVER_URL and APISERVER_TOKEN must name a fresh, throwaway server on loopback: the CRDs of
the probes are not removed. Only the records of that server's release are rewritten.
"""

import http.client
import json
import os
import re
import ssl
import sys
import time
import urllib.parse
from pathlib import Path

import yaml

TESTDATA = Path(__file__).resolve().parent.parent / "testdata"
CRD = "CustomResourceDefinition"
MESSAGE_LIMIT = 200
DRY_RUN = "?dryRun=All&fieldValidation=Strict"


class Server:
    def __init__(self, url, token):
        address = urllib.parse.urlsplit(url)
        if address.hostname not in ("127.0.0.1", "::1", "localhost"):
            sys.exit(f"record.py: {url} is not on loopback")
        # The server signs its own certificate when it starts.
        context = ssl.create_default_context()
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        self.connection = http.client.HTTPSConnection(address.hostname, address.port, timeout=30, context=context)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def call(self, method, path, body=None):
        """Returns whether the request succeeded, its answer and its warnings."""
        self.connection.request(method, path, None if body is None else json.dumps(body), self.headers)
        response = self.connection.getresponse()
        text = response.read().decode()
        try:
            answer = json.loads(text)
        except ValueError:
            if response.status != 404:
                raise
            answer = {"reason": "NotFound", "message": text.strip()}
        # These say nothing about the document, so they must not pass for a verdict.
        if response.status in (401, 403, 409, 429):
            sys.exit(f"record.py: {method} {path}: {text}")
        headers = response.headers.get_all("Warning") or []
        return response.status < 300, answer, [json.loads(header.split(" ", 2)[2]) for header in headers]

    def must(self, method, path, body=None):
        ok, answer, _ = self.call(method, path, body)
        if not ok:
            sys.exit(f"record.py: {method} {path}: {answer.get('message')}")
        return answer


def load(path):
    if not path.exists():
        return []
    return [document for document in yaml.load_all(path.read_bytes(), yaml.CSafeLoader) if document]


def collection(document, crd=None):
    if document["kind"] == CRD:
        return f"/apis/{document['apiVersion']}/customresourcedefinitions"
    namespace = "" if crd["spec"].get("scope") == "Cluster" else "/namespaces/default"
    return f"/apis/{document['apiVersion']}{namespace}/{crd['spec']['names']['plural']}"


def item(document, crd=None):
    return f"{collection(document, crd)}/{document['metadata']['name']}"


def causes(status):
    message = status.get("message", "")
    found = [
        (cause.get("field", ""), cause.get("reason", ""), cause.get("message", ""))
        for cause in (status.get("details") or {}).get("causes", [])
    ]
    if not found and "strict decoding error" in message:
        found = [(m[1], "UnknownField", m[0]) for m in re.finditer(r'unknown field "([^"]*)"', message)]
    found = found or [("", status.get("reason", ""), message)]
    return [{"field": field, "reason": reason, "message": text[:MESSAGE_LIMIT]} for field, reason, text in sorted(found)]


def dropped(sent, returned, path=""):
    """Yields the fields that did not come back, except zero values, which Go omits."""
    if isinstance(sent, dict) and isinstance(returned, dict):
        for key, value in sent.items():
            child = f"{path}.{key}" if path else key
            if key in returned:
                yield from dropped(value, returned[key], child)
            elif value:
                yield child
    elif isinstance(sent, list) and isinstance(returned, list):
        for i, pair in enumerate(zip(sent, returned)):
            yield from dropped(*pair, f"{path}[{i}]")


def has_webhook(crd):
    return (crd["spec"].get("conversion") or {}).get("strategy") == "Webhook"


def conditions(server, crd):
    status = server.must("GET", item(crd))["status"]
    return {condition["type"]: condition for condition in status.get("conditions") or []}


def create(server, crd):
    """Really creates a CRD and waits until it is established."""
    if has_webhook(crd):
        sys.exit(f"record.py: {crd['metadata']['name']} has a conversion webhook, which the server would dial")
    server.must("POST", collection(crd), crd)
    deadline = time.monotonic() + 30
    while conditions(server, crd).get("Established", {}).get("status") != "True":
        if time.monotonic() > deadline:
            sys.exit(f"record.py: {crd['metadata']['name']} was not established")
        time.sleep(0.02)


def delete(server, crds):
    for crd in crds:
        server.must("DELETE", item(crd))
    deadline = time.monotonic() + 60
    while any(server.call("GET", item(crd))[0] for crd in crds):
        if time.monotonic() > deadline:
            sys.exit("record.py: CRDs were not deleted")
        time.sleep(0.1)


def settle():
    """Waits for what shows no sign of being done: an absent condition, a reloaded schema."""
    time.sleep(1)


def add_non_structural(server, created):
    settle()
    for crd, record in created:
        if condition := conditions(server, crd).get("NonStructuralSchema"):
            record["nonStructural"] = condition["message"]


def is_legacy(crd):
    return crd["apiVersion"].endswith("/v1beta1") and not has_webhook(crd)


def record_definitions(server, release):
    records, legacy = [], []
    for path in sorted((TESTDATA / "definitions").glob("*.yaml")):
        for i, crd in enumerate(load(path)):
            ok, answer, warnings = server.call("POST", collection(crd) + DRY_RUN, crd)
            record = {"file": path.name, "document": i, "kind": crd["kind"], "name": crd["metadata"]["name"]}
            record["verdict"] = "accepted" if ok else "rejected"
            record["causes"] = [] if ok else causes(answer)
            if warnings:
                record["warnings"] = warnings
            if ok and (lost := sorted(dropped(crd, answer))):
                record["dropped"] = lost
            if ok and is_legacy(crd):
                create(server, crd)
                legacy.append((crd, record))
            records.append(record)
    if legacy:
        add_non_structural(server, legacy)
        # A probe may use the same name.
        delete(server, [crd for crd, _ in legacy])
    lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    (TESTDATA / "definitions" / f"expected-{release}.jsonl").write_text("".join(lines))


def judge(server, document, crd, old):
    """Dry-runs an update if old has an object of the document's name, and otherwise a create."""
    if any(item(stored, crd) == item(document, crd) for stored in old):
        version = server.must("GET", item(document, crd))["metadata"]["resourceVersion"]
        body = {**document, "metadata": {**document["metadata"], "resourceVersion": version}}
        ok, answer, warnings = server.call("PUT", item(document, crd) + DRY_RUN, body)
    else:
        ok, answer, warnings = server.call("POST", collection(document, crd) + DRY_RUN, document)
    fields = [] if ok else sorted({cause["field"] for cause in causes(answer)} - {"", "<nil>"})
    record = {"verdict": "accepted" if ok else "rejected", "fields": fields, "warnings": warnings}
    if not ok:
        record["messages"] = [cause["message"] for cause in causes(answer)]
    elif document["kind"] != CRD:
        record["stored"] = {key: value for key, value in answer.items() if key != "metadata"}
    elif lost := sorted(dropped(document, answer)):
        record["dropped"] = lost
    return record


def record_boundaries(server, release, directories):
    probes, legacy = [], []
    for directory in directories:
        crds, inputs, old = (load(directory / f"{name}.yaml") for name in ("crd", "input", "old"))
        crd, looser = crds[0], load(directory / "old-crd.yaml")
        if not inputs:
            for stored in old:
                create(server, stored)
        elif server.call("POST", collection(crd) + DRY_RUN, crd)[0]:
            create(server, looser[0] if looser else crd)
            for stored in old:
                server.must("POST", collection(stored, crd), stored)
            if looser:
                server.must("PUT", item(crd), {**server.must("GET", item(crd)), "spec": crd["spec"]})
        else:
            # The release refuses the CRD, so it serves none of the inputs.
            old = []
        probes.append((directory, crd, inputs or crds, old, []))
    settle()

    for _, crd, documents, old, records in probes:
        for document in documents:
            record = judge(server, document, crd, old)
            records.append(record)
            if document["kind"] == CRD and record["verdict"] == "accepted" and is_legacy(document) and not old:
                create(server, document)
                legacy.append((document, record))
    if legacy:
        add_non_structural(server, legacy)

    for directory, *_, records in probes:
        path = directory / "expected.json"
        expected = json.loads(path.read_text()) if path.exists() else {}
        releases = {**expected.get("releases", {}), release: records}
        names = sorted(releases, key=lambda name: [int(part) for part in name.split(".")])
        rows = ",\n".join(f'    "{name}": {json.dumps(releases[name], separators=(",", ":"))}' for name in names)
        about = json.dumps(expected.get("about", ""))
        path.write_text(f'{{\n  "about": {about},\n  "releases": {{\n{rows}\n  }}\n}}\n')


def main(parts):
    if not parts or not {"APISERVER_URL", "APISERVER_TOKEN"} <= os.environ.keys():
        sys.exit(__doc__)
    directories = set()
    for part in parts:
        if part == "boundaries":
            directories.update(path.parent for path in TESTDATA.glob("boundaries/*/crd.yaml"))
        elif part.startswith("boundaries/") and (TESTDATA / part / "crd.yaml").exists():
            directories.add(TESTDATA / part)
        elif part != "definitions":
            sys.exit(f"record.py: no {part} to record")
    server = Server(os.environ["APISERVER_URL"], os.environ["APISERVER_TOKEN"])
    release = re.match(r"v(\d+\.\d+)", server.must("GET", "/version")["gitVersion"])[1]
    if "definitions" in parts:
        record_definitions(server, release)
    if directories:
        record_boundaries(server, release, sorted(directories))


if __name__ == "__main__":
    main(sys.argv[1:])
