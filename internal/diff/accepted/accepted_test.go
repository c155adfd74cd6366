package accepted

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

const reviewed = `# Reviewed by the API group.
version: 1

accepted:
  # Since 2.0.
  - rule: maximum-lowered  # on purpose
    change: {from: "10", to: '5'}
    places: [{crd: a.example.com, version: v1, field: spec.size}]
    reason: >
      Größer ging nie.
`

func lowered(to string) diag.Change {
	return diag.Change{CRD: "a.example.com", Version: "v1", Field: "spec.size", Impact: diag.Breaking, Rule: "maximum-lowered", From: "10", To: to}
}

func read(text string) (*File, error) { return Read(source.Bytes("a.yaml", []byte(text))) }

// extend adds the changes to a text, and expects that all are then accepted.
func extend(t *testing.T, text, reason string, changes ...diag.Change) string {
	t.Helper()
	content, _, err := testutil.Must(read(text)).Extend(changes, reason)
	if err != nil {
		t.Fatalf("%q with %q: %v", text, reason, err)
	}
	c := diag.Comparison{Changes: changes}
	testutil.Must(read(string(content))).Apply(&c)
	if c.CountAccepted(diag.Breaking) != len(changes) || len(c.Stale) > 0 {
		t.Errorf("%q gives %+v", content, c)
	}
	return string(content)
}

func TestExtendKeepsTextAndEncoding(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, start := range []string{reviewed, "# Nothing yet.\n"} {
		plain := extend(t, start, "fine", lowered("5"), lowered("3"))
		if !strings.HasPrefix(plain, start) {
			t.Errorf("the text was not kept:\n%s", plain)
		}
		for name, save := range map[string]func(string) string{
			"CRLF":   func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
			"BOM":    func(text string) string { return "\ufeff" + text },
			"UTF-16": func(text string) string { return testutil.Must(utf16.NewEncoder().String(text)) },
		} {
			if got := extend(t, save(start), "fine", lowered("5"), lowered("3")); got != save(plain) {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}
}

func TestExtendTakesAnyLayout(t *testing.T) {
	for _, text := range []string{
		"", "# mine", "---\n", "version: 1", "---\nversion: 1\naccepted: []\n", "version: 1\naccepted:\n# mine\n",
		"version: 1\naccepted: # mine\n", "version: 1\naccepted: [] # mine\n", "version: 1\naccepted: []\n\n  # mine\n", reviewed + "# mine\n",
		"accepted:\nversion: 1\n", `{"version": 1}`, "version: 1\n---\n# mine\n", strings.TrimSuffix(reviewed, "\n"),
	} {
		if got := extend(t, text, "fine", lowered("5"), lowered("3")); strings.Contains(text, "# mine") != strings.Contains(got, "# mine") {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range []string{"no", "1.10", "a: b # c", "a\n---\nkind: Pod", "'a' ==\n  \"b\"\t", "\x1b[2J", "*a", "~", "{{ .Values }}"} {
		c := lowered(text)
		c.Field = text
		extend(t, "", text, c)
	}
}

func TestFaultsAreGivenAtTheirLine(t *testing.T) {
	const start = "version: 1\naccepted:\n"
	for text, want := range map[string]string{
		"accepted: []\n":                       `a.yaml:1:1: a list of accepted changes starts with "version: 1"`,
		"- a\n":                                `a.yaml:1:1: a list of accepted changes starts with "version: 1"`,
		"\nversion: 2\nother: 1\n":             "a.yaml:2:10: the file has version 2, and this crdsmith reads version 1",
		"version: {}\n":                        "a.yaml:1:10: the file has version",
		"version: 1\nversion: 1\n":             "a.yaml:2:1: version is set twice",
		"version: 1\n---\nversion: 1\n":        "a.yaml:3:1: a second document",
		"apiVersion: v1\nkind: Pod\n":          "a.yaml:2:1: this is a Kubernetes object",
		"version: 1\naccepted: yes\n":          "a.yaml:2:11: accepted must be a list",
		"v\x00e\x00r\x00":                      "UTF-16",
		start + "- rule: a: b\n":               "a.yaml:3:1: invalid YAML",
		start + "- text\n":                     "a.yaml:3:3: this must be a mapping",
		start + "- rule: a\n":                  "a.yaml:3:3: this entry has no places",
		start + "- rule: a\n  reasn: b\n":      `a.yaml:4:3: the key "reasn" is not known`,
		start + "- rule: a\n  reason: no\n":    "a.yaml:4:11: reason must be a string",
		start + "- places:\n  - field: a\n":    "a.yaml:4:5: crd is missing",
		start + "- rule: crd-refused\n":        "a.yaml:3:9: crd-refused cannot be accepted",
		start + "- rule: a\n  change: {to: 5}": "a.yaml:4:16: to must be a string",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestEntriesOfARefusedCRDAreNotStale(t *testing.T) {
	c := diag.Comparison{Changes: []diag.Change{{CRD: "a.example.com", Impact: diag.Breaking, Rule: diag.CRDRefused}}}
	file := testutil.Must(read(reviewed))
	file.Apply(&c)
	if _, added, _ := file.Extend(c.Changes, "fine"); added > 0 || len(c.Stale) > 0 {
		t.Errorf("%d entries are added, and these are stale: %v", added, c.Stale)
	}
}
