//go:build external

package render_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/envsubst"
	gocmp "github.com/google/go-cmp/cmp"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/render"
	"github.com/crdsmith/crdsmith/internal/input/render/kustomize"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// TestObjectsEqualThoseOfTheRealPrograms compares each root of the project's examples.
// CRDSMITH_REPOSITORIES names other directories instead, and CRDSMITH_BINARY a crdsmith to time on them.
func TestObjectsEqualThoseOfTheRealPrograms(t *testing.T) { inEachRepository(t, compareRoots) }

// inEachRepository runs a test in a copy of each repository.
func inEachRepository(t *testing.T, test func(*testing.T)) {
	dirs := filepath.SplitList(os.Getenv("CRDSMITH_REPOSITORIES"))
	if len(dirs) == 0 {
		dirs = []string{unpack(t, "testdata/kustomize.txtar"), unpack(t, "testdata/helm.txtar"), unpack(t, "testdata/gitops.txtar")}
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			copied := filepath.Join(t.TempDir(), filepath.Base(dir))
			if output, err := exec.Command("cp", "-a", dir, copied).CombinedOutput(); err != nil {
				t.Fatal(err, string(output))
			}
			t.Chdir(copied)
			test(t)
		})
	}
}

// A comparison is that of one repository, which is the current directory.
type comparison struct {
	*testing.T
	deployers []*source.Document
	apis      []string
	roots     []*diag.Render
	byRoot    map[*diag.Render][]*source.Document
	spent     time.Duration
	failure   error // of a real program
}

func newComparison(t *testing.T, outcome *render.Outcome, files []*source.File) *comparison {
	written, _, _ := load.Objects(t.Context(), files)
	c := &comparison{T: t, deployers: slices.Concat(outcome.Objects, written), apis: builtin.RuntimeConfig(nil).APIs(release.Newest.Behavior())}
	byRoot := map[*diag.Render][]*source.Document{}
	var roots []*diag.Render
	for _, doc := range c.deployers {
		if spec := trace.Of(doc).Get("spec"); crd.Is(doc) {
			for _, version := range spec.Get("versions").Items() {
				api := spec.Get("group").Text() + "/" + version.Get("name").Text()
				c.apis = append(c.apis, api, api+"/"+spec.Get("names", "kind").Text())
			}
		}
		if doc.Rendered == nil {
			continue
		}
		if byRoot[doc.Rendered.Render] == nil {
			roots = append(roots, doc.Rendered.Render)
		}
		byRoot[doc.Rendered.Render] = append(byRoot[doc.Rendered.Render], doc)
	}
	c.roots, c.byRoot = roots, byRoot
	return c
}

func compareRoots(t *testing.T) {
	outcome, files := renderHere(t)
	c := newComparison(t, outcome, files)
	roots, byRoot := c.roots, c.byRoot
	compared, objects := 0, 0
	for _, root := range roots {
		first := c.realOutput(root)
		if first == "" {
			continue
		}
		want, got := byIdentity(t, first), map[string]any{}
		for _, doc := range byRoot[root] {
			got[identity(doc)] = doc.Object
		}
		if !gocmp.Equal(want, got) {
			// What differs between two runs of the real program is random.
			spent := c.spent
			got = withRandomOf(got, want, byIdentity(t, c.realOutput(root))).(map[string]any)
			c.spent = spent
		}
		if difference := gocmp.Diff(want, got); difference != "" {
			t.Errorf("%s %v by %q (-real +crdsmith):\n%s", root.Root, root.Values, root.By, difference)
		}
		compared, objects = compared+1, objects+len(want)
	}
	if compared == 0 || c.failure != nil {
		t.Errorf("compared %d roots: %v", compared, c.failure)
	}
	t.Logf("%d of %d roots have a real program, with %d objects; those programs took %v", compared, len(roots), objects, c.spent)
	if binary := os.Getenv("CRDSMITH_BINARY"); binary != "" {
		c.spent = 0
		c.run(binary, "check", "--no-cache", ".")
		t.Logf("crdsmith check took %v", c.spent)
	}
}

func identity(doc *source.Document) string {
	return path.Join(doc.APIVersion(), doc.Kind(), doc.Namespace(), doc.Name())
}

func byIdentity(t *testing.T, text string) map[string]any {
	docs, broken, _ := load.Objects(t.Context(), []*source.File{source.Bytes("output", []byte(text))})
	if broken != nil {
		t.Fatal(broken)
	}
	objects := map[string]any{}
	for _, doc := range docs {
		objects[identity(doc)] = doc.Object
	}
	return objects
}

// withRandomOf returns got with the first run's values, where two runs differ.
func withRandomOf(got, first, second any) any {
	diag.Walk(first, func(path diag.Path, value any) {
		other, _ := path.In(second)
		if _, exists := path.In(got); exists && trace.IsScalar(value) && value != other {
			got = path.With(got, value)
		}
	})
	return got
}

func (c *comparison) run(program string, args ...string) string {
	cmd := exec.Command(program, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	output, err := cmd.Output()
	c.spent += time.Since(start)
	if err != nil {
		c.failure = fmt.Errorf("%s %s: %w: %s", program, args[0], err, &stderr)
	}
	return string(output)
}

func (c *comparison) specOf(root *diag.Render) (*source.Document, trace.Value) {
	for _, doc := range c.deployers {
		file := doc.Chunk.File.Name
		if doc.Rendered != nil {
			file = doc.Rendered.File
		}
		if strings.HasSuffix(root.Key, file+"\x00"+doc.Kind()+" "+path.Join(doc.Namespace(), doc.Name())) {
			return doc, trace.Of(doc).Get("spec")
		}
	}
	return nil, trace.Value{}
}

// realOutput returns "" for a root that neither program renders.
func (c *comparison) realOutput(root *diag.Render) string {
	doc, spec := c.specOf(root)
	opened, err := tree.Open(".", func(path string) string { return path })
	if err != nil {
		c.Fatal(err)
	}
	defer opened.Close()
	switch isChart := opened.IsFile(path.Join(root.Root, "Chart.yaml")); {
	case root.Tool == diag.Helm:
		return c.helm(root, "release-name", "default")
	case root.Tool == diag.Flux && !isChart:
		return c.flux(opened.View("."), root.Root, spec)
	case root.By != "" && doc == nil || spec.Get("source", "kustomize").Exists():
		return "" // only Argo CD has a program for these
	case root.Tool == diag.ArgoCD && isChart:
		var sets []string
		for _, parameter := range spec.Get("source", "helm", "parameters").Items() {
			sets = append(sets, "--set", parameter.Get("name").Text()+"="+parameter.Get("value").Text())
		}
		return c.helm(root, cmp.Or(spec.Get("source", "helm", "releaseName").Text(), doc.Name()), spec.Get("destination", "namespace").Text(), sets...)
	case kustomize.FileIn(opened.View("."), root.Root) != "":
		return c.run("kustomize", "build", "--enable-helm", root.Root)
	}
	return ""
}

func (c *comparison) helm(root *diag.Render, name, namespace string, more ...string) string {
	if text, _ := os.ReadFile(path.Join(root.Root, "Chart.yaml")); strings.Contains(string(text), "file://") {
		c.run("helm", "dependency", "build", "--skip-refresh", root.Root)
		defer os.RemoveAll(path.Join(root.Root, "charts"))
	}
	args := []string{"template", name, root.Root, "--namespace", namespace, "--include-crds",
		"--kube-version", release.Newest.Version(), "--api-versions", strings.Join(c.apis, ",")}
	for _, file := range root.Values {
		args = append(args, "--values", file)
	}
	return c.run("helm", append(args, more...)...)
}

// flux edits the kustomization as Flux does, builds it, and replaces variables in the text.
func (c *comparison) flux(view *tree.View, dir string, spec trace.Value) string {
	name, fields := kustomize.FileIn(view, dir), map[string]any{}
	if name == "" {
		name = path.Join(dir, "kustomization.yaml")
		defer os.Remove(name)
		fields["resources"] = resourcesIn(view, dir, dir)
	} else {
		file, _ := view.File(name)
		defer c.write(name, file.Data)
		values, _ := trace.Read(file)
		maps.Copy(fields, values[0].Map())
	}
	for _, key := range []string{"patches", "components", "images"} {
		own, _ := fields[key].([]any)
		added, _ := spec.Get(key).Data.([]any)
		fields[key] = slices.Concat(own, added)
	}
	if target := spec.Get("targetNamespace"); target.Exists() {
		fields["namespace"] = target.Data
	}
	text, _ := json.Marshal(fields)
	c.write(name, text)
	docs := strings.Split(c.run("kustomize", "build", "--load-restrictor=LoadRestrictionsNone", dir), "\n---\n")
	for i, doc := range docs {
		if spec.Get("postBuild").Exists() && !strings.Contains(doc, "kustomize.toolkit.fluxcd.io/substitute: disabled") {
			var err error
			docs[i], err = envsubst.Eval(doc, func(name string) (string, bool) { return c.variable(spec.Get("postBuild"), name), true })
			c.failure = cmp.Or(c.failure, err)
		}
	}
	return strings.Join(docs, "\n---\n")
}

func (c *comparison) variable(postBuild trace.Value, name string) string {
	value := postBuild.Get("substitute", name).Text()
	for _, reference := range postBuild.Get("substituteFrom").Items() {
		for _, doc := range c.deployers {
			if doc.Kind() == reference.Get("kind").Text() && doc.Name() == reference.Get("name").Text() {
				value = cmp.Or(value, trace.Of(doc).Get("stringData", name).Text(), trace.Of(doc).Get("data", name).Text())
			}
		}
	}
	return value
}

func (c *comparison) write(name string, text []byte) {
	if err := os.WriteFile(name, text, 0o600); err != nil {
		c.Fatal(err)
	}
}

func resourcesIn(view *tree.View, top, dir string) (names []string) {
	for _, entry := range view.List(dir) {
		if entry.IsDir && kustomize.FileIn(view, entry.Path) == "" {
			names = append(names, resourcesIn(view, top, entry.Path)...)
		} else if entry.IsDir || path.Ext(entry.Path) == ".yaml" && strings.Contains(string(view.Tree.Peek(entry.InTree)), "apiVersion:") {
			names = append(names, strings.TrimPrefix(entry.Path, top+"/"))
		}
	}
	return names
}
