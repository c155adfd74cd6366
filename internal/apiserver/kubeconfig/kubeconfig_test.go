package kubeconfig

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

// The address has no port, so Withdraw does not try to bind it.
var server = &rest.Config{Host: "https://localhost", BearerToken: "token"}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAddRestoreAndWithdraw(t *testing.T) {
	for _, c := range []struct {
		content, added, restored string
		withdrawn                bool
	}{
		{content: "", added: "crdsmith", restored: "crdsmith", withdrawn: true},
		{content: "contexts: [{name: own}]\ncurrent-context: own", added: "crdsmith", restored: "own"},
		{content: "users: [{name: crdsmith}]", added: "crdsmith-2", restored: "crdsmith-2"},
	} {
		path := fileWith(t, c.content)
		restore := testutil.Must(Add(path, server))
		if got := testutil.Must(load(path)).CurrentContext; got != c.added {
			t.Errorf("%q: added %q", c.content, got)
		}
		if err := restore(); err != nil {
			t.Fatal(err)
		}
		if got := testutil.Must(load(path)).CurrentContext; got != c.restored {
			t.Errorf("%q: restored %q", c.content, got)
		}
		if err := Withdraw(path); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(path); os.IsNotExist(err) != c.withdrawn {
			t.Errorf("%q: after Withdraw, Stat gives %v", c.content, err)
		}
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	for _, content := range []string{"replicas: 3", "[1, 2]", "kind: Pod\napiVersion: v1"} {
		path := fileWith(t, content)
		_, err := Add(path, server)
		if got := string(testutil.Must(os.ReadFile(path))); err == nil || got != content {
			t.Errorf("%q became %q, with the error %v", content, got, err)
		}
	}
}
