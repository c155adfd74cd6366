package remote

import (
	"reflect"
	"strings"
	"testing"
)

func TestParseKustomize(t *testing.T) {
	for written, want := range map[string]string{
		"https://example.com/a/b//c/d?ref=v1&timeout=9": "git https://example.com/a/b@v1 c/d",
		"https://example.com/group/a/b.git/c?version=x": "git https://example.com/group/a/b.git@x c",
		"github.com/a/b/config/crd?ref=v1":              "git https://github.com/a/b@v1 config/crd",
		"git::https://example.com/a/b":                  "git https://example.com/a/b .",
		"git@example.com:a/b/c?ref=main":                "git git@example.com:a/b@main c",
		"ssh://git@example.com/a/b.git//c":              "git ssh://git@example.com/a/b.git c",
		"file:///srv/git/a//c":                          "git file:///srv/git/a c",
		"https://example.com/a/b/v1/install.yaml":       "url https://example.com/a/b/v1/install.yaml " + FileName,
	} {
		request, within := ParseKustomize(written)
		if got := string(request.Kind) + " " + request.Source().String() + " " + within; got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestNoCredentialStays(t *testing.T) {
	for _, address := range []string{
		"https://user:hunter2@example.com/a", "https://hunter2@example.com/a", "https://example.com/a?token=hunter2",
		"https://u:hunter2/x@example.com/a", "https://u:hunter2?x@example.com/a",
		"ssh://git:hunter2@example.com/a", "https://user:p@ss%hunter2@example.com/a",
	} {
		kept := Request{URL: address}.Source().Address + Redact(`Get "`+address+`": refused`)
		if strings.Contains(kept, "hunter2") || strings.Count(kept, "example.com/a") != 2 {
			t.Errorf("%s: got %s", address, kept)
		}
	}
}

// This text is format 1, which every later release must read.
const firstFormat = `# Written by crdsmith fetch. Commit it.
version: 1
sources:
  - git: https://example.com/operator.git
    version: main
    commit: a123456789012345678901234567890123456789
  - chart: oci://example.com/charts/operator
    version: 1.x
    resolved: "1.10"
    digest: sha256:0123456789012345678901234567890123456789012345678901234567890123
`

func TestLockIsWrittenAsRead(t *testing.T) {
	lock, err := ParseLock(strings.ReplaceAll(firstFormat, "\n", "\r\n"))
	if err != nil || string(lock.Text()) != firstFormat {
		t.Errorf("got %v and\n%s", err, lock.Text())
	}
}

func FuzzParseLock(f *testing.F) {
	f.Add(firstFormat)
	f.Add(strings.Replace(firstFormat, "commit: a", "commit: ../", 1))
	f.Fuzz(func(t *testing.T, text string) {
		lock, err := ParseLock(text)
		if err != nil {
			return
		}
		for _, pin := range lock {
			if strings.ContainsAny(pin.Folder(), `/\.`) {
				t.Errorf("the folder %q may lead out of the cache", pin.Folder())
			}
		}
		if again, err := ParseLock(string(lock.Text())); err != nil || !reflect.DeepEqual(again, lock) {
			t.Errorf("got %v, then %v: %v", lock, again, err)
		}
	})
}

func FuzzParseKustomize(f *testing.F) {
	f.Add("https://example.com/a/b//c/d?ref=v1")
	f.Add("git@example.com:a")
	f.Fuzz(func(t *testing.T, written string) {
		if request, within := ParseKustomize(written); request.Kind == "" || within == "" {
			t.Errorf("got %+v and %q", request, within)
		}
	})
}
