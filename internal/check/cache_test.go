package check

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

func TestEachOptionIsInTheKeyOfTheSettings(t *testing.T) {
	documents, withoutBearing := []string{"CRDs", "Policies"}, []string{"Workers", "CacheDir"}
	for field := range reflect.TypeFor[Options]().Fields() {
		if _, isInKey := reflect.TypeFor[settings]().FieldByName(field.Name); !isInKey && !slices.Contains(slices.Concat(documents, withoutBearing), field.Name) {
			t.Errorf("a cached result would outlive a change of Options.%s", field.Name)
		}
	}
}

// A spy notes the name of each object that reaches admission, and so was judged.
type spy struct {
	builtin.Registry
	mutex sync.Mutex
	names []string
}

func (*spy) Has(*builtin.Kind) bool                     { return false }
func (*spy) Gates() map[string]bool                     { return nil }
func (s *spy) Admission(write.Holdings) write.Admission { return spyingAdmission{spy: s} }

type spyingAdmission struct {
	write.Admission
	*spy
}

func (spyingAdmission) Mutate(context.Context, *release.Behavior, write.Subject) (map[string]any, []diag.Finding) {
	return nil, nil
}

func (s spyingAdmission) Validate(_ context.Context, _ *release.Behavior, subject write.Subject) []diag.Finding {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.names = append(s.names, subject.Doc.Name())
	return nil
}

func definitionIn(group, more string) string {
	return strings.ReplaceAll(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: secrets.GROUP}
spec:
  group: GROUP
  names: {kind: Secret, plural: secrets}
  scope: Cluster
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`, "GROUP", group) + more
}

func objectIn(group, name string) string {
	return "apiVersion: " + group + "/v1\nkind: Secret\nmetadata: {name: " + name + "}\n"
}

// A project is some files that are checked again and again, with one cache.
type project struct {
	t          *testing.T
	dir, cache string
}

func newProject(t *testing.T) project {
	p := project{t, t.TempDir(), t.TempDir()}
	p.write("crd-a", definitionIn("a.io", ""))
	p.write("crd-b", definitionIn("b.io", ""))
	p.write("policy", "apiVersion: v1\nkind: Namespace\nmetadata: {name: default}\n")
	p.write("a1", objectIn("a.io", "a1"))
	p.write("a2", objectIn("a.io", "a2"))
	p.write("b1", objectIn("b.io", "b1"))
	return p
}

func (p project) write(name, text string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func (p project) files(names ...string) (files []*source.File) {
	for _, name := range names {
		files = append(files, &source.File{Name: name, Path: filepath.Join(p.dir, name)})
	}
	return files
}

// expectJudged calls between once the CRDs are pinned.
func (p project) expectJudged(want string, between ...func()) {
	p.t.Helper()
	s, results := &spy{}, 0
	options := Options{CRDs: p.files("crd-a", "crd-b"), Policies: p.files("policy"), OnDemand: true, Kubernetes: s, CacheDir: p.cache}
	checker := testutil.Must(New(p.t.Context(), options))
	for _, step := range between {
		step()
	}
	err := checker.Run(p.t.Context(), p.files("a1", "a2", "b1"), func(*diag.Result) error {
		results++
		return nil
	})
	if slices.Sort(s.names); err != nil || results != 3 || strings.Join(s.names, " ") != want {
		p.t.Errorf("judged %v, want %q; %d results, %v", s.names, want, results, err)
	}
}

func TestOnlyWhatAChangeBearsOnIsJudgedAgain(t *testing.T) {
	p := newProject(t)
	p.expectJudged("a1 a2 b1")
	p.expectJudged("")
	p.write("a2", objectIn("a.io", "a3"))
	p.expectJudged("a3")
	p.write("crd-b", definitionIn("b.io", "# edited\n"))
	p.expectJudged("b1")
	p.write("crd-b", definitionIn("b.io", ""))
	p.expectJudged("")
	p.write("policy", "apiVersion: v1\nkind: Namespace\nmetadata: {name: other}\n")
	p.expectJudged("a1 a3 b1")

	checkout := newProject(t)
	checkout.cache = p.cache
	checkout.expectJudged("")
}

func TestASecretWithAFindingIsNotKept(t *testing.T) {
	p := newProject(t)
	p.write("b1", objectIn("b.io", "b1, name: b1"))
	p.expectJudged("a1 a2 b1")
	p.expectJudged("b1")
}

func TestAFileThatChangesDuringARunLeavesNothingInTheCache(t *testing.T) {
	p := newProject(t)
	p.expectJudged("a1 a2 b1", func() { p.write("crd-a", definitionIn("a.io", "# edited\n")) })
	p.write("crd-a", definitionIn("a.io", ""))
	p.expectJudged("a1 a2 b1")
}
