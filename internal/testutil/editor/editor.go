// Package editor drives a language server as an editor does. Its types are its own, so that it tests what is on the wire.
package editor

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"
)

// An Object is a JSON object.
type Object = map[string]any

// A Position counts from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// A Range is a part of a text.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// A Diagnostic is a finding.
type Diagnostic struct {
	Range    Range           `json:"range"`
	Severity int             `json:"severity"`
	Code     json.RawMessage `json:"code"`
	Message  string          `json:"message"`
}

// An Editor has one server.
type Editor struct {
	Cmd   *exec.Cmd
	Input io.Writer // the server's
	t     testing.TB
	dir   string
	conn  jsonrpc2.Conn

	mutex    sync.Mutex
	versions map[string]int
	shown    map[uri.URI][]Diagnostic
	messages []string
	changed  chan struct{}
}

// Start runs a server for a directory. settings answers its requests for configuration.
func Start(t testing.TB, cmd *exec.Cmd, dir string, capabilities Object, settings []Object) *Editor {
	t.Helper()
	e := &Editor{Cmd: cmd, t: t, dir: dir, versions: map[string]int{}, shown: map[uri.URI][]Diagnostic{}, changed: make(chan struct{}, 1)}
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	e.must(err)
	output, err := cmd.StdoutPipe()
	e.must(err)
	e.must(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
	e.Input, e.conn = input, jsonrpc2.NewConn(jsonrpc2.NewStream(struct {
		io.Reader
		io.WriteCloser
	}{output, input}))
	e.conn.Go(t.Context(), func(_ context.Context, request *jsonrpc2.Request) (any, error) {
		if request.IsCall() {
			return settings, nil
		}
		return nil, e.note(request)
	})
	e.Call("initialize", Object{"processId": nil, "rootUri": uri.File(dir), "capabilities": capabilities}, nil)
	e.Notify("initialized", Object{})
	return e
}

func (e *Editor) note(request *jsonrpc2.Request) error {
	var params struct {
		URI         uri.URI      `json:"uri"`
		Diagnostics []Diagnostic `json:"diagnostics"`
		Message     string       `json:"message"`
	}
	err := json.Unmarshal(request.Params(), &params)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if params.URI != "" {
		e.shown[params.URI] = params.Diagnostics
	} else {
		e.messages = append(e.messages, params.Message)
	}
	select {
	case e.changed <- struct{}{}:
	default:
	}
	return err
}

func (e *Editor) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// Call sends a request, and decodes its result unless that is nil.
func (e *Editor) Call(method string, params Object, result any) {
	e.t.Helper()
	var raw jsonrpc2.RawMessage
	_, err := e.conn.Call(e.t.Context(), method, params, &raw)
	e.must(err)
	if result != nil && len(raw) > 0 {
		e.must(json.Unmarshal(raw, result))
	}
}

// Notify sends a notification.
func (e *Editor) Notify(method string, params Object) {
	e.t.Helper()
	e.must(e.conn.Notify(e.t.Context(), method, params))
}

// URI returns that of a file of the directory.
func (e *Editor) URI(name string) uri.URI { return uri.File(filepath.Join(e.dir, name)) }

// About returns the parameters that name a file.
func (e *Editor) About(name string) Object {
	return Object{"textDocument": Object{"uri": e.URI(name)}}
}

// Open opens a file with a text.
func (e *Editor) Open(name, text string) {
	e.t.Helper()
	e.versions[name]++
	e.Notify("textDocument/didOpen", Object{"textDocument": Object{"uri": e.URI(name), "languageId": "yaml", "version": e.versions[name], "text": text}})
}

// Change replaces a range of an open file, or all of it for nil.
func (e *Editor) Change(name string, at *Range, text string) {
	e.t.Helper()
	e.versions[name]++
	change := Object{"text": text}
	if at != nil {
		change["range"] = at
	}
	e.Notify("textDocument/didChange", Object{"textDocument": Object{"uri": e.URI(name), "version": e.versions[name]}, "contentChanges": []Object{change}})
}

// Shown returns the last diagnostics of a file.
func (e *Editor) Shown(name string) []Diagnostic {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.shown[e.URI(name)]
}

// Messages returns what the server has shown or logged.
func (e *Editor) Messages() []string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.messages
}

// Await returns once a condition on the diagnostics or messages holds.
func (e *Editor) Await(what string, holds func() bool) {
	e.t.Helper()
	for giveUp := time.After(time.Minute); !holds(); {
		select {
		case <-e.changed:
		case <-e.conn.Done():
			e.t.Fatalf("the server ended before %s", what)
		case <-giveUp:
			e.mutex.Lock()
			seen, _ := json.Marshal(e.shown)
			e.mutex.Unlock()
			e.t.Fatalf("gave up waiting until %s; messages: %q; diagnostics: %s", what, e.Messages(), seen)
		}
	}
}
