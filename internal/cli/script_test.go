package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

func TestMain(m *testing.M) {
	run := func() {
		setThresholds(os.Getenv(thresholdsVariable))
		os.Exit(Main())
	}
	testscript.Main(withOwnCache{m}, map[string]func(){"crdsmith": run, "controller-gen-link": run})
}

// withOwnCache keeps the tests out of the user's cache.
type withOwnCache struct{ *testing.M }

// cacheHome is shared by all tests, so that each also runs with what the others have left.
var cacheHome string

func (m withOwnCache) Run() int {
	cacheHome = testutil.Must(os.MkdirTemp("", "crdsmith-cache-"))
	defer os.RemoveAll(cacheHome)
	// Go's own cache lies there too, unless it is named.
	goCache := strings.TrimSpace(string(testutil.Must(exec.Command("go", "env", "GOCACHE").Output())))
	if err := errors.Join(os.Setenv("GOCACHE", goCache), os.Setenv("XDG_CACHE_HOME", cacheHome)); err != nil {
		panic(err)
	}
	return m.M.Run()
}

func TestScripts(t *testing.T) { testscript.Run(t, scriptParams(t, "testdata/script")) }

// scriptParams gives each script a copy of the examples, and the commands below.
func scriptParams(t *testing.T, dir string) testscript.Params {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir:                 dir,
		UpdateScripts:       *testutil.Update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("XDG_CACHE_HOME", cacheHome)
			env.Setenv("BACKUP", "examples/backup/crd.yaml")
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(examples))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": expectStatus, "pad": pad, "gomodule": goModule,
		},
	}
}

// goModule is "gomodule", after which Go files in the script can import what crdsmith does.
func goModule(ts *testscript.TestScript, _ bool, _ []string) {
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join("../..", name))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(name), text, 0o600))
	}
	for _, name := range []string{"GOMODCACHE", "GOCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		ts.Check(err)
		ts.Setenv(name, strings.TrimSpace(string(value)))
	}
	ts.Setenv("GOPROXY", "off")
	ts.Setenv("CGO_ENABLED", "0")
}

// pad is "pad FROM N TO", which copies a CRD and makes a description N bytes longer.
func pad(ts *testscript.TestScript, _ bool, args []string) {
	length, err := strconv.Atoi(args[1])
	ts.Check(err)
	text := strings.Replace(ts.ReadFile(args[0]), "description: ", "description: "+strings.Repeat("x", length), 1)
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(text), 0o600))
}

// expectStatus is "status N PROGRAM ARG...", which expects that exit status.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("got %s, want exit status %s", got, args[0])
	}
}
