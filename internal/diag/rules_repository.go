package diag

import "slices"

// What a repository holds beside manifests, and faults that span documents.
var (
	NotAManifest = define(OnRepositories, "not-a-manifest", "A file in a directory holds no Kubernetes object.",
		"It is skipped. A file that is named on the command line is judged as kubectl would, and so is a document that is nearly an object.")
	Template = define(OnRepositories, "template", "A file is a template that has to be rendered first.",
		"It is skipped, unless it belongs to a chart that is rendered. Check what it renders to: `helm template CHART | crdsmith check -`.")
	KustomizeInput = define(OnRepositories, "kustomize-input", "A file is kustomize's own, or a patch.",
		"It is skipped where no rendered root uses it, since it is no whole object. Check the result: `kustomize build DIR | crdsmith check -`.")
	Encrypted = define(OnRepositories, "encrypted", "A document is encrypted with SOPS.",
		"It is skipped if even its kind is encrypted, or under `--render=false`. Check the plain text: `sops -d FILE | crdsmith check -`.")
	ComponentConfig = define(OnRepositories, "component-config", "A document configures a component, as a KubeletConfiguration or an audit Policy does.",
		"It is skipped, since it is never sent to an API server.")
	TestInput = define(OnRepositories, "test-input", "A file belongs to a Chainsaw or KUTTL test, which does not apply it as it is.",
		"It is skipped, since it holds parts of objects, expressions, or objects that are meant to fail. Name it on the command line to have it judged.")
	TestSuite = define(OnRepositories, "test-suite", "A document is a test suite.",
		"It is skipped, since some of its objects are meant to fail. `crdsmith test` runs it.")
	SuiteLayout = define(OnRepositories, "suite-layout", "A test suite has a key that is unknown, missing or of the wrong type.",
		"`check` warns of it. In `crdsmith test` it fails the test, unless the key is one that the test does not depend on.")
	TestFailed = define(OnRepositories, "test-failed", "The server's answer is not the one that a test expects.",
		"Only `crdsmith test` reports it.")
	RenderFault = define(OnRepositories, "render", "kustomize, Helm, Flux or Argo CD would fail to render a root.",
		"It is a warning where the tool goes on, or where the fault depends on how it is run.")
	Unrendered = define(OnRepositories, "unrendered", "A root needs something that the repository does not hold.",
		"That is a remote base, a chart's dependency, a plugin, or a value that nobody gave. `crdsmith fetch` downloads the first two, and `--require-rendered` fails the run.")
	UnrenderedInput = define(OnRepositories, "unrendered-input", "A document feeds a root that was not rendered.",
		"It is skipped, since the root may complete it. The root has a finding of its own.")
	UnknownValue = define(OnRepositories, "unknown-value", "A value is encrypted, or comes from a variable that nothing defines.",
		"It is left unchecked, and the rest of its object is judged. `--substitute NAME=VALUE` defines a variable.")
	UnreadValue = define(OnRepositories, "unread-value", "A fetched chart does nothing with a key of its values.",
		"The chart has no default for the key, never mentions it, and renders the same without it. Usually it is misspelt, or was renamed by a newer chart.")
	FetchedFault = define(OnRepositories, "fetched-fault", "A download has faults in its own files.",
		"They lie in no line of yours, so each download has one warning, and an object that the server would refuse is skipped. `-o json` lists them all.")
	Guessed = define(OnRepositories, "skipped-by-guess", "A file was skipped because it only looks like a template or patch.",
		"If it is one, exclude it or ignore this rule. If it is a manifest, name it on the command line to see its faults.")
	DuplicateObject = define(OnRepositories, "duplicate-object", "One file or stream defines the same object twice.",
		"`kubectl create` fails on the second, and `kubectl apply` lets it replace the first.")
)

// SkipReasons are the rules that say why a healthy file was not checked.
var SkipReasons = []Rule{NotAManifest, Template, KustomizeInput, Encrypted, ComponentConfig, TestInput, TestSuite, UnrenderedInput}

// IsShown reports whether formats for people list the finding. They leave out
// consequences and repeats, and only count what was not checked.
func (f Finding) IsShown() bool {
	return !f.Folded && !f.Repeated && f.Rule != UnknownValue && f.Rule != PolicyUnchecked && !slices.Contains(SkipReasons, f.Rule)
}
