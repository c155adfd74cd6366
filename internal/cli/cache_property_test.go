package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// A history is a repository that changes at random, and the settings and flags of its checks.
type history struct {
	t *testing.T
	random.Rand
	dir, cache string
	originals  map[string]string
	names      []string
}

var (
	cacheCalls = []string{
		".", ".", "--git HEAD .", "--crds backup/crd.yaml faulty backup/nightly.yaml", "--crds backup --crds legacy faulty tests legacy/sessions.yaml",
		"--crds backup --old old backup/nightly.yaml faulty", "--old old backup", "--crds backup --policies policy.yaml backup/nightly.yaml repository",
	}
	cacheFlags    = []string{"-o json", "-o json", "-o text", "-o sarif", "-o junit", "-o github", "-o json --stored"}
	cacheSettings = []string{
		"", "", "kubernetes: '1.30'", "kubernetes: 1.24..1.25", "ignore: ['*']", "requireSchemas: true", "review: true", "render: false", "apply: server",
		"substitute: {NAME: x}", "featureGates: {AllBeta: false}", "runtimeConfig: {apps/v1: false}",
	}
	// cacheEdits keep a file valid YAML, and change what other files are told.
	cacheEdits = [][2]string{
		{"example.com", "example.org"}, {"kind: Backup", "kind: Archive"}, {"type: string", "type: integer"}, {"served: true", "served: false"}, {"name: v1", "name: v2"},
		{"< 7", "< 70"}, {"restricted", "baseline"}, {"name: nightly", "name: ${NAME}"}, {"apiVersion", "\n\napiVersion"}, {"spec:", "spec:\n  extra: 1"}, {"s3://", "s3://other-"},
	}
)

func TestTheCacheChangesNoReport(t *testing.T) {
	t.Parallel()
	for seed := range uint64(testutil.Rounds(12)) {
		h := newHistory(t, seed)
		call := cacheCalls[int(seed)%len(cacheCalls)]
		if strings.Contains(call, "--git") && !h.commit() {
			continue
		}
		for step := range 12 {
			args := strings.Fields("check " + random.Pick(h.Rand, cacheFlags...) + " " + call)
			if got, want := h.check(args), h.check(append(args, "--no-cache")); got != want {
				t.Fatalf("seed %d, step %d, %v:\n%s\nwithout the cache:\n%s", seed, step, args, got, want)
			}
			h.change()
		}
		if entries, _ := os.ReadDir(h.cache); len(entries) == 0 {
			t.Errorf("seed %d: nothing was cached", seed)
		}
	}
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{t: t, Rand: random.New(seed), dir: copyOfExamples(t), cache: t.TempDir(), originals: map[string]string{}}
	h.write("policy.yaml", policyAndNamespace)
	h.write("old/nightly.yaml", h.read("backup/nightly.yaml"))
	h.write("old/crd.yaml", h.read("backup/crd.yaml"))
	h.must(fs.WalkDir(os.DirFS(h.dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if filepath.Ext(name) == ".yaml" {
			h.names, h.originals[name] = append(h.names, name), h.read(name)
		}
		return err
	}))
	// Most reports depend on these.
	h.names = append(h.names, slices.Repeat([]string{"backup/crd.yaml", "backup/nightly.yaml", "old/nightly.yaml", "old/crd.yaml", "policy.yaml"}, 4)...)
	return h
}

// commit reports whether git is there to do it.
func (h *history) commit() bool {
	if _, err := exec.LookPath("git"); err != nil {
		return false
	}
	for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm first"} {
		h.must(exec.Command("git", append([]string{"-C", h.dir}, strings.Fields(args)...)...).Run())
	}
	return true
}

func (h *history) must(err error) {
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *history) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(h.dir, name)) // it may have been deleted
	return string(text)
}

func (h *history) write(name, text string) {
	h.must(os.MkdirAll(filepath.Dir(filepath.Join(h.dir, name)), 0o700))
	h.must(os.WriteFile(filepath.Join(h.dir, name), []byte(text), 0o600))
}

func (h *history) change() {
	name := random.Pick(h.Rand, h.names...)
	text, copied := h.read(name), random.Pick(h.Rand, "backup/a.yaml", "backup/z.yaml", "faulty/patch.yaml", "repository/base/unused.yaml")
	switch h.IntN(10) {
	case 0:
		h.write(configName, random.Pick(h.Rand, cacheSettings...))
	case 1:
		h.write(name, h.originals[name])
	case 2:
		h.write(copied, text)
	case 3:
		// A path on the command line must stay.
		if h.write(copied, text); !strings.Contains(strings.Join(cacheCalls, " "), name) {
			h.must(os.RemoveAll(filepath.Join(h.dir, name)))
		}
	case 4:
		h.must(os.RemoveAll(filepath.Join(h.dir, copied)))
	case 5:
		start, end, inserted := randomEdit(h.Rand, text)
		h.write(name, text[:start]+inserted+text[end:])
	default:
		edits := slices.DeleteFunc(slices.Clone(cacheEdits), func(edit [2]string) bool { return !strings.Contains(text, edit[0]) })
		edit := random.Pick(h.Rand, append(edits, [2]string{"\n", "\n\n"})...)
		h.write(name, strings.Replace(text, edit[0], edit[1], random.Pick(h.Rand, 1, -1)))
	}
}

// check returns all that a user sees of a run.
func (h *history) check(args []string) string {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("crdsmith", args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = h.dir, append(os.Environ(), "XDG_CACHE_HOME="+h.cache), &stdout, &stderr
	err := cmd.Run()
	return fmt.Sprint(err, "\n", stdout.String(), stderr.String())
}
