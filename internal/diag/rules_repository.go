package diag

import "slices"

// What a repository holds beside manifests, and faults that span documents.
var (
	NotAManifest = define(OnRepositories, "not-a-manifest", "A file in a directory holds no Kubernetes object.",
		"It is skipped. A file that is named on the command line is judged as kubectl would, and so is a document that is nearly an object.")
	Template = define(OnRepositories, "template", "A file is a template that has to be rendered first.",
		"It is skipped. Check what it renders to: `helm template CHART | crdsmith check -`.")
	KustomizeInput = define(OnRepositories, "kustomize-input", "A file is kustomize's own, or a patch.",
		"It is skipped, since it is no whole object. Check the result: `kustomize build DIR | crdsmith check -`.")
	Encrypted = define(OnRepositories, "encrypted", "A document is encrypted with SOPS.",
		"It is skipped. Check the plain text: `sops -d FILE | crdsmith check -`.")
	Guessed = define(OnRepositories, "skipped-by-guess", "A file was skipped because it only looks like a template or patch.",
		"If it is one, exclude it or ignore this rule. If it is a manifest, name it on the command line to see its faults.")
	DuplicateObject = define(OnRepositories, "duplicate-object", "One file or stream defines the same object twice.",
		"`kubectl create` fails on the second, and `kubectl apply` lets it replace the first.")
)

// SkipReasons are the rules that say why a healthy file was not checked.
var SkipReasons = []Rule{NotAManifest, Template, KustomizeInput, Encrypted}

// IsShown reports whether formats for people list the finding. They leave out
// consequences, and only count the reasons for skipping.
func (f Finding) IsShown() bool { return !f.Folded && !slices.Contains(SkipReasons, f.Rule) }
