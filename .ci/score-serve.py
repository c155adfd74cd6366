#!/usr/bin/env python3
"""usage: score-serve.py CRDSMITH CORPUS

Creates, uses, publishes and deletes each v1 CRD of CORPUS/definitions that "check" accepts, and
compares the verdicts of "serve" on dry runs of each project's resources with those of "check".
"""
import base64
import contextlib
import functools
import http.client
import json
import re
import ssl
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.parse import quote, urlsplit

import yaml

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1"


class Failure(Exception):
    pass


class Client:
    def __init__(self, kubeconfig):
        config = yaml.safe_load(kubeconfig.read_text())
        cluster, self.token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
        trust = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        self.connection = http.client.HTTPSConnection(urlsplit(cluster["server"]).netloc, context=trust, timeout=60)

    def ask(self, method, path, text="", accept="application/json", expect=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/yaml", "Accept": accept}
        self.connection.request(method, path, text.encode() or None, headers)
        answer = self.connection.getresponse()
        body = answer.read().decode()
        if expect and answer.status not in expect:
            raise Failure(f"{method} {path}: {answer.status} {body[:300]}")
        return answer.status, body

    def publishes(self, path, gvk):
        status, body = self.ask("GET", path, expect=(200, 404))
        document = json.loads(body) if status == 200 else {}
        schemas = document.get("definitions") or document.get("components", {}).get("schemas", {})
        return any(gvk in schema.get("x-kubernetes-group-version-kind", []) for schema in schemas.values())


def eventually(what, holds):
    deadline = time.monotonic() + 30
    while not holds():
        if time.monotonic() > deadline:
            raise Failure(f"never {what}")
        time.sleep(0.01)


@contextlib.contextmanager
def serving(crdsmith, work, *flags):
    kubeconfig, log = work / "kubeconfig", work / "log"
    with log.open("w") as output:
        server = subprocess.Popen([crdsmith, "serve", "--verbose", "--write-kubeconfig", kubeconfig, *flags], stdout=output, stderr=output)
    try:
        while not kubeconfig.exists():
            if server.poll() is not None:
                raise Failure(f"not started: {log.read_text()[-2000:]}")
            time.sleep(0.02)
        yield Client(kubeconfig)
    finally:
        server.terminate()
        server.wait()
    # The server recovers from a panic, so only its log shows one.
    panics = [line[:300] for line in log.read_text().splitlines() if re.search("panic|level=ERROR", line)]
    if server.returncode or panics:
        raise Failure(f"exit status {server.returncode}, and in the log: {panics[:5]}")


@functools.cache
def documents(file):
    """Returns each document's text and tree. The server gets the text, since YAML parsers differ."""
    texts = re.split(r"^---(?=\s|\Z).*\n?", file.read_text(encoding="utf-8"), flags=re.M)
    texts = [text if text.endswith("\n") else text + "\n" for text in texts]  # as kubectl does
    pairs = ((text, yaml.compose(text, yaml.CSafeLoader)) for text in texts)
    return [(text, node) for text, node in pairs if isinstance(node, yaml.MappingNode)]


def at(node, *keys):
    for key in keys:
        entries = node.value if isinstance(node, yaml.MappingNode) else []
        node = next((value for name, value in entries if name.value == key), None)
    return node


def scalar(node, *keys):
    found = at(node, *keys)
    return found.value if isinstance(found, yaml.ScalarNode) else ""


def without_webhook(text, crd):
    """Leaves the strategy None, so that the server calls nobody."""
    if scalar(crd, "spec", "conversion", "strategy") != "Webhook":
        return text
    spec = at(crd, "spec")
    spec.value = [(key, value) for key, value in spec.value if key.value != "conversion"]
    return yaml.serialize(crd, Dumper=yaml.CSafeDumper)


def check(crdsmith, *arguments):
    return json.loads(subprocess.run([crdsmith, "check", "-o", "json", *arguments], stdout=subprocess.PIPE, check=False).stdout)["results"]


def collection(spec, version, namespace="default"):
    scope = f"/namespaces/{quote(namespace, safe='')}" if spec["scope"] == "Namespaced" else ""
    return f"/apis/{spec['group']}/{version}{scope}/{spec['names']['plural']}"


def live_through(client, text):
    """Takes a CRD from creation to deletion, and returns whether it stored an object."""
    crd = json.loads(client.ask("POST", CRDS, text, expect=(201,))[1])
    spec, path, stored, published = crd["spec"], f"{CRDS}/{crd['metadata']['name']}", False, []
    try:
        for version in (version["name"] for version in spec["versions"] if version["served"]):
            objects, gvk = collection(spec, version), {"group": spec["group"], "version": version, "kind": spec["names"]["kind"]}
            eventually("served", lambda: client.ask("GET", objects, expect=(200, 404))[0] == 200)
            for content in {}, {"spec": {}}:  # the schema may refuse either, but must answer
                body = {"apiVersion": f"{spec['group']}/{version}", "kind": gvk["kind"], "metadata": {"generateName": "a"}, **content}
                stored |= client.ask("POST", objects, json.dumps(body), expect=(201, 422))[0] == 201
            client.ask("GET", objects, accept=TABLE, expect=(200,))
            for document in "/openapi/v2", f"/openapi/v3/apis/{spec['group']}/{version}":
                eventually(f"in {document}", lambda: client.publishes(document, gvk))
                published.append((document, gvk))
    finally:
        client.ask("DELETE", path, expect=(200,))
        eventually("deleted", lambda: client.ask("GET", path)[0] == 404)
    for document, gvk in published:
        eventually(f"gone from {document}", lambda: not client.publishes(document, gvk))
    return stored


def score_definitions(crdsmith, directory, work, counts):
    with serving(crdsmith, work) as client:
        for file in sorted(directory.glob("*.yaml")):
            # One by one, because many share a name.
            for result in check(crdsmith, file):
                text, crd = documents(file)[result["document"]]
                if result["verdict"] != "accepted" or scalar(crd, "apiVersion") != "apiextensions.k8s.io/v1":
                    continue
                counts["definitions"] += 1
                try:
                    counts["stored"] += live_through(client, without_webhook(text, crd))
                except Failure as failure:
                    counts["failed"] += 1
                    print(file.name, failure)


def score_resources(crdsmith, project, work, counts):
    crds = work / "crds.yaml"
    files = sorted(file for file in (project / "crds").rglob("*") if file.is_file())
    crds.write_text("---\n".join(without_webhook(*document) for file in files for document in documents(file)), encoding="utf-8")
    with serving(crdsmith, work, "--crds", crds) as client:
        specs = [crd["spec"] for crd in json.loads(client.ask("GET", CRDS, expect=(200,))[1])["items"]]
        specs = {(spec["group"], spec["names"]["kind"]): spec for spec in specs}
        for result in check(crdsmith, "--crds", crds, project / "mutants.yaml", project / "resources"):
            text, node = documents(Path(result["file"]))[result["document"]]
            group, _, version = scalar(node, "apiVersion").rpartition("/")
            spec = specs.get((group, scalar(node, "kind")))
            if not spec:
                continue
            path = collection(spec, version, scalar(node, "metadata", "namespace") or "default")
            status, body = client.ask("POST", f"{path}?dryRun=All&fieldValidation=Strict", text)
            counts["resources"] += 1
            if result["verdict"] != ("accepted" if status == 201 else "rejected"):
                counts["differ"] += 1
                print(result["file"], result["document"], f"check: {result['verdict']}, serve: {status} {body[:300]}")
    documents.cache_clear()


def main(crdsmith, corpus):
    counts = Counter()
    parts = [(score_definitions, Path(corpus, "definitions"))] + [(score_resources, crds.parent) for crds in sorted(Path(corpus).glob("*/crds"))]
    for score, directory in parts:
        with tempfile.TemporaryDirectory() as work:
            try:
                score(crdsmith, directory, Path(work), counts)
            except Failure as failure:
                counts["servers"] += 1
                print(directory.name, failure)
    print(f"serve: {counts['definitions'] - counts['failed']} of {counts['definitions']} CRDs created, used, published and deleted "
          f"({counts['stored']} held an object), {counts['resources'] - counts['differ']} of {counts['resources']} dry runs agree with check, "
          f"{counts['servers']} servers failed or logged a panic")
    return not (counts["definitions"] and counts["resources"]) or counts["failed"] + counts["differ"] + counts["servers"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
