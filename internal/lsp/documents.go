package lsp

import (
	"context"
	"path/filepath"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// A document is one version of a file that is open in the editor. It does not change.
type document struct {
	*text
	uri     uri.URI
	path    string
	version int32
}

func (d *document) isGo() bool { return filepath.Ext(d.path) == ".go" }

// keyOf returns the absolute path of a file. A buffer that is no file gets its URI, and is never checked.
func keyOf(address uri.URI) string {
	if address.IsFile() {
		return filepath.Clean(address.FsPath())
	}
	return address.String()
}

// document returns an open file, or nil.
func (s *server) document(address uri.URI) *document {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.documents[keyOf(address)]
}

func (s *server) set(d *document) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.documents[d.path] = d
	if !d.isGo() {
		s.rounds.start(d.path)
	}
}

func (s *server) DidOpen(_ context.Context, params *protocol.DidOpenTextDocumentParams) error {
	opened := params.TextDocument
	s.set(&document{s.newText([]byte(opened.Text)), opened.URI, keyOf(opened.URI), opened.Version})
	return nil
}

func (s *server) DidChange(_ context.Context, params *protocol.DidChangeTextDocumentParams) error {
	before := s.document(params.TextDocument.URI)
	if before == nil {
		return nil
	}
	d := &document{before.text, before.uri, before.path, params.TextDocument.Version}
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			d.text = s.newText([]byte(change.Text))
		case *protocol.TextDocumentContentChangePartial:
			start, end := d.offset(change.Range.Start), d.offset(change.Range.End)
			d.text = s.newText(slices.Concat(d.bytes[:start], []byte(change.Text), d.bytes[max(start, end):]))
		}
	}
	s.set(d)
	return nil
}

func (s *server) DidSave(_ context.Context, params *protocol.DidSaveTextDocumentParams) error {
	if d := s.document(params.TextDocument.URI); d != nil && d.isGo() {
		s.generate(d)
		return nil
	}
	s.recheck()
	return nil
}

func (s *server) DidClose(_ context.Context, params *protocol.DidCloseTextDocumentParams) error {
	s.mutex.Lock()
	delete(s.documents, keyOf(params.TextDocument.URI))
	s.mutex.Unlock()
	s.recheck()
	return nil
}

func (s *server) DidChangeWatchedFiles(context.Context, *protocol.DidChangeWatchedFilesParams) error {
	s.recheck()
	return nil
}

func (s *server) recheck() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.rounds.start(s.rounds.edited)
}
