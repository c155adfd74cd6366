//go:build external

package jsonschema

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

const header = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: w\n"

func publishWidget(t *testing.T) (dir string) {
	spec := widget(`spec: {type: object, required: [size], properties: {
  size: {type: integer, default: 3, description: How many parts, x-kubernetes-validations: [{rule: self != 13}]},
  colour: {type: string, pattern: "(?i)^[[:alpha:]]+$"}, every: {type: string, format: duration}, note: {type: string}}}`)["spec"].(object)
	dir = t.TempDir()
	for name, text := range testutil.Must(Build(kindsOf(t, random.CRD(spec)))).Files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestKubeconform(t *testing.T) {
	location := filepath.Join(publishWidget(t), "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json")
	for spec, want := range map[string]string{"{colour: Red, every: 2 days, note: null}": "Valid: 1", "{colour: R2}": "Invalid: 1", "{color: red}": "Invalid: 1"} {
		cmd := exec.Command("kubeconform", "-summary", "-schema-location", location)
		cmd.Stdin = strings.NewReader(header + "spec: " + spec)
		if out, err := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("%s: want %s, got %s (%v)", spec, want, out, err)
		}
	}
}

func TestPortablePatternsMeanTheSameInECMAScript(t *testing.T) {
	cases := patternCases(t)
	cmd := exec.Command("node", "-e", `
		const cases = JSON.parse(require("fs").readFileSync(0, "utf8"));
		for (const c of cases)
			for (const [text, want] of Object.entries(c.Matches))
				if (new RegExp(c.Portable, "u").test(text) !== want) console.log(c.Original, JSON.stringify(text));
		console.log(cases.length);`)
	cmd.Stdin = strings.NewReader(string(testutil.Must(compact(cases))))
	if out, err := cmd.CombinedOutput(); string(out) != fmt.Sprintln(len(cases)) {
		t.Errorf("%.2000s (%v)", out, err)
	}
}

// An editor is the client's side of the Language Server Protocol.
type editor struct {
	t        *testing.T
	to       io.Writer
	from     *bufio.Reader
	settings object
	serial   int
}

type message struct {
	ID             json.RawMessage
	Method         string
	Params, Result json.RawMessage
}

func (e *editor) send(m object) {
	m["jsonrpc"] = "2.0"
	text := jsonText(m)
	testutil.Must(fmt.Fprintf(e.to, "Content-Length: %d\r\n\r\n%s", len(text), text))
}

// await answers the server's requests until the wanted message comes.
func (e *editor) await(wanted func(message) bool) message {
	for {
		head, err := textproto.NewReader(e.from).ReadMIMEHeader()
		if err != nil {
			e.t.Fatalf("the language server ended: %v", err)
		}
		body := make([]byte, testutil.Must(strconv.Atoi(head.Get("Content-Length"))))
		testutil.Must(io.ReadFull(e.from, body))
		switch m := decode[message](body); {
		case wanted(m):
			return m
		case m.Method == "workspace/configuration":
			var sections []any
			for _, item := range decode[struct{ Items []struct{ Section string } }](m.Params).Items {
				sections = append(sections, map[bool]object{true: e.settings, false: {}}[item.Section == "yaml"])
			}
			e.send(object{"id": m.ID, "result": sections})
		case m.Method != "" && m.ID != nil:
			e.send(object{"id": m.ID, "result": nil})
		}
	}
}

func decode[T any](text []byte) (value T) {
	err := json.Unmarshal(text, &value)
	return testutil.Must(value, err)
}

func (e *editor) call(method string, params object) json.RawMessage {
	e.serial++
	e.send(object{"id": e.serial, "method": method, "params": params})
	return e.await(func(m message) bool { return m.Method == "" && string(m.ID) == strconv.Itoa(e.serial) }).Result
}

// open returns the new document's address and its diagnostics.
func (e *editor) open(text string) (uri string, diagnostics []struct{ Message string }) {
	e.serial++
	uri = fmt.Sprintf("file:///repository/%d.yaml", e.serial)
	e.send(object{"method": "textDocument/didOpen", "params": object{"textDocument": object{"uri": uri, "languageId": "yaml", "version": 1, "text": text}}})
	m := e.await(func(m message) bool {
		return m.Method == "textDocument/publishDiagnostics" && decode[struct{ URI string }](m.Params).URI == uri
	})
	return uri, decode[struct{ Diagnostics []struct{ Message string } }](m.Params).Diagnostics
}

// ask opens the text and makes a request at the start of its last, indented line.
func (e *editor) ask(method, text string) json.RawMessage {
	uri, _ := e.open(text)
	return e.call(method, object{"textDocument": object{"uri": uri}, "position": object{"line": strings.Count(text, "\n"), "character": 2}})
}

func TestLanguageServer(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, "yaml-language-server", "--stdio")
	e := &editor{t: t, to: testutil.Must(cmd.StdinPipe()), from: bufio.NewReader(testutil.Must(cmd.StdoutPipe())), settings: object{
		"validate": true, "hover": true, "completion": true,
		"schemaStore": object{"enable": false}, "kubernetesCRDStore": object{"enable": false},
		"schemas": object{"file://" + filepath.Join(publishWidget(t), "all.json"): "*.yaml"},
	}}
	defer func() {
		cancel()
		_ = cmd.Wait() // it was killed
	}()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	e.call("initialize", object{"capabilities": object{"workspace": object{"configuration": true}}})
	e.send(object{"method": "initialized", "params": object{}})

	type item struct{ Label string }
	for text, want := range map[string]string{header + "spec:\n  size: 1\n  ": "colour", header + "  ": "labels"} {
		if items := decode[struct{ Items []item }](e.ask("textDocument/completion", text)).Items; !slices.Contains(items, item{want}) {
			t.Errorf("%s is not among the completions %v", want, items)
		}
	}
	hover := decode[struct{ Contents struct{ Value string } }](e.ask("textDocument/hover", header+"spec:\n  size: 1")).Contents.Value
	for _, want := range []string{"How many parts", "Default: 3", "self != 13"} {
		if !strings.Contains(strings.ReplaceAll(hover, `\`, ""), want) {
			t.Errorf("the hover lacks %q: %s", want, hover)
		}
	}
	for spec, want := range map[string]string{"color: red": "color", "colour: R2": "(?i)"} {
		if _, got := e.open(header + "spec:\n  " + spec); len(got) != 1 || !strings.Contains(got[0].Message, want) {
			t.Errorf("%s: got %v", spec, got)
		}
	}
	if _, got := e.open(header + "spec:\n  colour: Red\n  every: 1h\n  note:\n---\napiVersion: v1\nkind: ConfigMap\ndata: {}\n"); len(got) > 0 {
		t.Errorf("a valid file got %v", got)
	}
}
