package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/editor"
)

// A session is an editor on a copy of the examples.
type session struct {
	*editor.Editor
	t        *testing.T
	dir      string
	encoding string
	texts    map[string]string // of the open files
}

type textEdit struct {
	Range   editor.Range
	NewText string
}

func copyOfExamples(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func startSession(t *testing.T, dir, encoding string) *session {
	t.Helper()
	capabilities := editor.Object{
		"general":      editor.Object{"positionEncodings": []string{encoding}},
		"textDocument": editor.Object{"hover": editor.Object{"contentFormat": []string{"markdown"}}},
	}
	return &session{editor.Start(t, exec.Command("crdsmith", "lsp"), dir, capabilities, nil), t, dir, encoding, map[string]string{}}
}

func (s *session) saved(name string) string {
	return string(testutil.Must(os.ReadFile(filepath.Join(s.dir, name))))
}

func (s *session) set(name, text string) {
	if _, isOpen := s.texts[name]; isOpen {
		s.Change(name, nil, text)
	} else {
		s.Open(name, text)
	}
	s.texts[name] = text
}

func (s *session) width(text string) int {
	if s.encoding == "utf-8" {
		return len(text)
	}
	return len(utf16.Encode([]rune(text)))
}

func (s *session) position(text string, offset int) editor.Position {
	return editor.Position{Line: strings.Count(text[:offset], "\n"), Character: s.width(text[strings.LastIndexByte(text[:offset], '\n')+1 : offset])}
}

func (s *session) offset(text string, p editor.Position) int {
	for offset := range text {
		if s.position(text, offset) == p {
			return offset
		}
	}
	return len(text)
}

func (s *session) apply(name string, edits ...textEdit) string {
	text := s.texts[name]
	for _, edit := range edits {
		text = text[:s.offset(text, edit.Range.Start)] + edit.NewText + text[s.offset(text, edit.Range.End):]
	}
	return text
}

// ask sends a request for the place of the ‸ in a text.
func (s *session) ask(method, name, marked string, result any) {
	s.t.Helper()
	s.set(name, strings.Replace(marked, "‸", "", 1))
	s.actions(name)
	params := s.About(name)
	params["position"] = s.position(marked, strings.Index(marked, "‸"))
	s.Call("textDocument/"+method, params, result)
}

// actions returns the text after each quick fix of a file, by its title. All open files are judged by then.
func (s *session) actions(name string) map[string]string {
	s.t.Helper()
	var actions []struct {
		Title string
		Edit  struct{ Changes map[string][]textEdit }
	}
	params := s.About(name)
	params["range"], params["context"] = editor.Range{End: editor.Position{Line: 9999}}, editor.Object{"diagnostics": []editor.Object{}}
	s.Call("textDocument/codeAction", params, &actions)
	texts := map[string]string{}
	for _, action := range actions {
		texts[action.Title] = s.apply(name, action.Edit.Changes[string(s.URI(name))]...)
	}
	return texts
}

func (s *session) awaitRules(name string, want ...string) {
	s.t.Helper()
	s.Await(fmt.Sprint(name, " has ", want), func() bool {
		return slices.EqualFunc(s.Shown(name), want, func(d editor.Diagnostic, rule string) bool { return string(d.Code) == `"`+rule+`"` })
	})
}

const backupHead = "apiVersion: example.com/v1\nkind: Backup\nmetadata: {name: a}\n"

func TestLSPQuickFixes(t *testing.T) {
	t.Parallel()
	for _, encoding := range []string{"utf-8", "utf-16"} {
		s := startSession(t, copyOfExamples(t), encoding)
		text := strings.ReplaceAll(backupHead+"spec: {volume: 😀é, schedule: daily, target: {bucket: abc}}\n", "\n", "\r\n")
		s.set("new.yaml", text)
		if got := s.actions("new.yaml"); got["Change to Daily"] != strings.Replace(text, "daily", "Daily", 1) {
			t.Errorf("%s: got %q", encoding, got)
		}

		s.set("new.yaml", "apiVersion: example.org/v1\nkind: Other\nmetadata: {name: a}\n")
		s.awaitRules("new.yaml", "no-schema")
		s.set("new.yaml", s.actions("new.yaml")["Silence no-schema here"])
		s.awaitRules("new.yaml")

		s.set("legacy/crd.yaml", s.saved("legacy/crd.yaml"))
		for title, repaired := range s.actions("legacy/crd.yaml") {
			if strings.HasPrefix(title, "Repair the CRD") {
				s.set("legacy/crd.yaml", repaired)
			}
		}
		s.actions("legacy/crd.yaml")
		if shown := s.Shown("legacy/crd.yaml"); slices.ContainsFunc(shown, func(d editor.Diagnostic) bool { return d.Severity == 1 }) {
			t.Errorf("%s: the repaired CRD has %v", encoding, shown)
		}
	}
}

func TestLSPUpdatesDependents(t *testing.T) {
	t.Parallel()
	s := startSession(t, copyOfExamples(t), "utf-16")
	s.set("backup/crd.yaml", strings.Replace(s.saved("backup/crd.yaml"), "maxLength: 253", "maxLength: 2", 1))
	s.awaitRules("backup/nightly.yaml", "length", "cel-not-run")
	s.set("backup/crd.yaml", s.saved("backup/crd.yaml"))
	s.awaitRules("backup/nightly.yaml")

	const base, patch = "repository/base/crd.yaml", "repository/production/schedule.yaml"
	s.set(base, s.saved(base))
	s.awaitRules(patch, "enum")
	s.set(base, strings.Replace(s.saved(base), "Hourly", "hourly", 1))
	s.awaitRules(patch)

	if err := os.WriteFile(filepath.Join(s.dir, configName), []byte("kubernetes: latest-ish"), 0o666); err != nil {
		t.Fatal(err)
	}
	s.Notify("workspace/didChangeWatchedFiles", editor.Object{"changes": []editor.Object{}})
	s.Await("the settings are refused", func() bool { return strings.Contains(fmt.Sprint(s.Messages()), configName+": kubernetes") })
}

func TestLSPCompletion(t *testing.T) {
	t.Parallel()
	s := startSession(t, copyOfExamples(t), "utf-16")
	const pod = "apiVersion: v1\nkind: Pod\nspec:\n"
	for _, c := range []struct{ text, first, pick, want string }{
		{backupHead + "spec:\n  ‸\n  [broken", "target volume replicas", "volume", "  volume: \n"},
		{backupHead + "spec:\n  target: {}\n  sch‸", "volume replicas", "schedule", "  schedule: "},
		{backupHead + "spec:\n  schedule:‸", "Hourly Daily Weekly", "Daily", "schedule: Daily"},
		{backupHead + "spec: {target: {‸}}", "bucket country", "bucket", "{bucket: }"},
		{"apiVersion: example.com/v1\nkind: ‸", "Backup", "Snapshot", "kind: Snapshot"},
		{"kind: Depl‸", "", "Deployment", "apiVersion: apps/v1\nkind: Deployment"},
		{"apiVersion: ‸\nkind: HorizontalPodAutoscaler", "autoscaling/v2 autoscaling/v1", "autoscaling/v2", "apiVersion: autoscaling/v2\n"},
		{"apiVersion: example.com/v1\nkind: Backup\n‸", "example metadata spec", "example", "    bucket: example"},
		{pod + "  containers:\n  - ‸", "name args", "image", "- image: "},
		{pod + "  restartPolicy: ‸", "Always Never OnFailure", "Never", "restartPolicy: Never"},
		{"patches:\n- target: {kind: Backup}\n  patch: |\n    spec:\n      schedule: ‸\n", "Hourly", "Weekly", "schedule: Weekly"},
		{"crdName: backups.example.com\ntests:\n  onCreate:\n  - initial:\n      spec:\n        ‸", "target", "target", "        target:"},
	} {
		var list struct {
			Items []struct {
				Label               string
				TextEdit            textEdit
				AdditionalTextEdits []textEdit
			}
		}
		s.ask("completion", "new.yaml", c.text, &list)
		var labels []string
		completed := ""
		for _, item := range list.Items {
			if labels = append(labels, item.Label); item.Label == c.pick {
				completed = s.apply("new.yaml", append([]textEdit{item.TextEdit}, item.AdditionalTextEdits...)...)
			}
		}
		if !strings.HasPrefix(strings.Join(labels, " "), c.first) || !strings.Contains(completed, c.want) {
			t.Errorf("%q offers %q, and becomes %q", c.text, labels, completed)
		}
	}
}

func TestLSPHoverAndDefinition(t *testing.T) {
	t.Parallel()
	s := startSession(t, copyOfExamples(t), "utf-16")
	crd := strings.Replace(s.saved("backup/crd.yaml"), "How many copies", "A ![b](c) <d>", 1)
	for _, c := range []struct{ name, text, want string }{
		{"backup/crd.yaml", strings.Replace(crd, "self.min", "self.‸min", 1), "of the limit of 10000000"},
		{"new.yaml", backupHead + "spec:\n  repl‸icas: 1", "integer\n\nA !\\[b\\](c) \\<d\\> of each snapshot to store.\n\n- default `1`\n- value `≥ 1` `≤ 5`"},
		{"new.yaml", backupHead + "spec:\n  vol‸ume: a", "- rule `self == oldSelf` the volume"},
		{"new.yaml", "apiVersion: apps/v1\nkind: Deployment\nspec:\n  sel‸ector: {}", "`spec.selector`: object, required\n\nLabel selector for pods."},
	} {
		var hover struct{ Contents struct{ Value string } }
		if s.ask("hover", c.name, c.text, &hover); !strings.Contains(hover.Contents.Value, c.want) {
			t.Errorf("got %q, want %q in it", hover.Contents.Value, c.want)
		}
	}
	var places []struct {
		URI   string
		Range editor.Range
	}
	s.ask("definition", "new.yaml", backupHead+"spec:\n  target:\n    buc‸ket: a", &places)
	if len(places) != 1 || places[0].URI != string(s.URI("backup/crd.yaml")) || places[0].Range.Start != s.position(crd, strings.Index(crd, "bucket:")) {
		t.Errorf("got %v", places)
	}
}

func TestLSPOutlivesBadMessages(t *testing.T) {
	t.Parallel()
	s := startSession(t, copyOfExamples(t), "utf-16")
	for _, body := range []string{`{"jsonrpc":`, `[]`, `7`, `{"jsonrpc":"2.0"}`, `{"jsonrpc":"2.0","method":"textDocument/didOpen","params":7}`, `{"jsonrpc":"2.0","method":"$/cancelRequest","params":7}`, `{"jsonrpc":"2.0","method":"odd"}`} {
		fmt.Fprintf(s.Input, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	s.set("new.yaml", "")
	s.Change("new.yaml", &editor.Range{Start: editor.Position{Line: 9, Character: 9}}, backupHead)
	s.awaitRules("new.yaml", "required", "cel-not-run")
	s.Call("shutdown", nil, nil)
	s.Notify("exit", nil)
	if state := testutil.Must(s.Cmd.Process.Wait()); !state.Success() {
		t.Error(state)
	}
}
