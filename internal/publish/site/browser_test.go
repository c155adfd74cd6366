//go:build external

package site

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// large has 3,100 fields with descriptions of many lengths, which is more than the CRD of Prometheus.
func large() *source.File {
	r := random.New(1)
	var nested func(widths ...int) map[string]any
	nested = func(widths ...int) map[string]any {
		s := map[string]any{"type": "string"}
		if len(widths) > 0 {
			properties := map[string]any{}
			for i := range widths[0] {
				properties[fmt.Sprint("f", i)] = nested(widths[1:]...)
			}
			s = object(properties)
		}
		s["description"] = strings.Repeat("Some words that fill most of a line.\n", r.IntN(14))
		return s
	}
	text := testutil.Must(json.Marshal(random.CRD(nested(100, 6, 4))))
	return source.Bytes("large.json", []byte(strings.NewReplacer("Widget", "Large", "widget", "large").Replace(string(text))))
}

// TestInBrowsers opens the site from files, and lets testdata/drive.js use it through Puppeteer.
func TestInBrowsers(t *testing.T) {
	dir := t.TempDir()
	if err := atomicfile.WriteTree(t.Context(), dir, build(t, awkward(t), backup(), large())); err != nil {
		t.Fatal(err)
	}
	group := url.URL{Scheme: "file", Path: filepath.Join(dir, "kinds", "example.com") + "/"}
	want := `link: true
typing scrolls: false
No kind or field matches.
large.spec.f90[0].f2: true
.spec.f30.f1.f1: true
reload: true
back: true
backup bucket: true
back to the page: true
the version's link: #spec.f90.f2
open after collapsing: 0
closed after expanding: 0
the theme changes: true
wide results: true
markup: ` + markup + `
images: 0
`
	for browser, program := range map[string]string{"chrome": "chromium", "firefox": "firefox-esr"} {
		t.Run(program, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "node", "testdata/drive.js", browser, testutil.Must(exec.LookPath(program)), group.String())
			cmd.Stderr = os.Stderr
			if got, err := cmd.Output(); err != nil || string(got) != want {
				t.Errorf("error: %v, got:\n%s\nwant:\n%s", err, got, want)
			}
		})
	}
}
