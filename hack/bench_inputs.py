"""Makes the inputs of bench-check.py, each on first use."""
import itertools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path


class Inputs:
    def __init__(self, scratch, workload):
        self.scratch, self.workload = scratch, workload
        self.crds, self.resources = workload / "crds", workload / "resources"
        self.files = sorted(self.resources.rglob("*.yaml"))

    def write(self, name, pieces):
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(pieces)
        return path

    @staticmethod
    def renamed(text, prefix):
        """Gives each object another name, so that no result of one serves for another."""
        return re.sub(r"(?m)^(metadata:\n(?: .*\n)*? +name: [\"']?)", rf"\g<1>{prefix}", text)

    def copy(self):
        if not (self.scratch / "copy").exists():
            shutil.copytree(self.resources, self.scratch / "copy")
        return self.scratch / "copy"

    def tenfold(self):
        if not (self.scratch / "tenfold").exists():
            for copy, path in itertools.product(range(10), self.files):
                self.write(f"tenfold/{copy}/{path.relative_to(self.resources)}", [self.renamed(path.read_text(encoding="utf-8"), f"c{copy}")])
        return self.scratch / "tenfold"

    def builtin(self):
        """20,000 copies of the objects in builtin.yaml, five to a file. Policies would apply to the others, and are left out."""
        if not (self.scratch / "builtin").exists():
            texts = (self.workload / "builtin.yaml").read_text(encoding="utf-8").split("\n---\n")
            texts = [text.rstrip("\n") + "\n" for text in texts if not re.search(r"(?m)^kind: \w+AdmissionPolicy", text)]
            copies = (self.renamed(text, f"n{number}") for number, text in enumerate(itertools.cycle(texts)))
            for number in range(4000):
                self.write(f"builtin/{number // 100:03}/{number:05}.yaml", ["---\n".join(itertools.islice(copies, 5))])
        return self.scratch / "builtin"

    def large_list(self):
        """The workload's documents over and over, laid out as kubectl get does."""
        def items():
            size = 0
            documents = [text for path in self.files for text in path.read_text(encoding="utf-8").split("---\n")]
            for number, text in enumerate(itertools.cycle(documents)):
                lines = self.renamed(text, f"n{number}").splitlines(keepends=True)
                item = "-\n" + "".join("  " + line for line in lines if not line.startswith("..."))
                yield re.sub(r"\A-\n  (?=\w)", "- ", item)
                if (size := size + len(item)) > 200e6:
                    return
        return self.write("list.yaml", itertools.chain(["apiVersion: v1\nitems:\n"], items(), ["kind: List\n"]))

    # kubeconform gets its schemas beforehand, and without descriptions.

    @staticmethod
    def bare(node):
        return {k: v for k, v in node.items() if not (k.lower().endswith("description") and isinstance(v, str))}

    def custom_schemas(self):
        out = self.scratch / "schemas"
        if not out.exists():
            subprocess.run(["crdsmith", "publish", "--format", "jsonschema", "--out", out, self.crds], check=True, capture_output=True)
            for path in out.glob("*/*.json"):
                path.write_text(json.dumps(json.loads(path.read_text(), object_hook=self.bare)))
        return f"{out}/{{{{.Group}}}}/{{{{.ResourceKind}}}}_{{{{.ResourceAPIVersion}}}}.json"

    def builtin_schemas(self):
        """One strict schema without references for each kind, made of Kubernetes' OpenAPI document."""
        definitions = json.loads(Path(os.environ["SWAGGER"]).read_text(), object_hook=self.bare)["definitions"]

        def whole(node, above=()):
            name = node.get("$ref", "").rpartition("/")[2]
            if name.endswith((".IntOrString", ".Quantity")):
                return {"type": ["string", "number", "null"]}
            if name:
                return {} if name in above else whole(definitions[name], (*above, name))
            schema = {k: whole(v, above) if k in ("items", "additionalProperties") else v for k, v in node.items() if not k.startswith("x-")}
            if "properties" in node:
                schema |= {"properties": {k: whole(v, above) for k, v in node["properties"].items()}, "additionalProperties": False}
            return schema | ({"type": [node["type"], "null"]} if "type" in node else {})

        for node in definitions.values():
            for kind in node.get("x-kubernetes-group-version-kind", [])[:1]:
                suffix = "-".join(filter(None, [kind["group"].partition(".")[0], kind["version"]]))
                self.write(f"builtin-schemas/{kind['kind'].lower()}-{suffix}.json", [json.dumps(whole(node))])
        return f"{self.scratch}/builtin-schemas/{{{{.ResourceKind}}}}{{{{.KindSuffix}}}}.json"
