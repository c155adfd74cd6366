//go:build external

package site

import (
	"context"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// TestInBrowser opens a page from a file, and lets testdata/drive.js use it.
func TestInBrowser(t *testing.T) {
	files := build(t, awkward(t), backup())
	driver, err := os.ReadFile("testdata/drive.js")
	if err != nil {
		t.Fatal(err)
	}
	files["drive.js"] = driver
	files[widgetPage] = []byte(strings.Replace(string(files[widgetPage]), "</body>", `<script src="../../drive.js"></script></body>`, 1))
	dir := t.TempDir()
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	dom := dumpDOM(t, url.URL{Scheme: "file", Path: filepath.Join(dir, widgetPage), Fragment: "spec.a.b.needle"})
	seen := regexp.MustCompile(`(?s)<output>(.*)</output>`).FindStringSubmatch(dom)
	if seen == nil {
		t.Fatalf("the driver did not finish:\n%s", dom)
	}
	want := `the link opens its field: true
open after collapsing: 0
closed after expanding: 0
the theme changes: true
backup bucket: spec.target.bucket -> backup_v1.html#spec.target.bucket
nothing-like-it: No kind or field matches.
<img: spec.` + markup + ` -> widget_v1.html#spec.` + anchor(markup) + `
enter leads to: ` + markup + `
images: 0`
	if got := html.UnescapeString(seen[1]); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func dumpDOM(t *testing.T, page url.URL) string {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=10000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, "chromium", append(args, page.String())...).Output()
	if err != nil {
		t.Fatalf("chromium: %v", err)
	}
	return string(dom)
}
