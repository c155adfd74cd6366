// Package lsp gives an editor the findings of check, over the Language Server Protocol.
//
//   - lsp.go and transport.go: the connection
//   - documents.go and text.go: the editor's texts, and positions in them
//   - rounds.go and gofiles.go: checking after each edit, and gen after each save
//   - diagnostics.go and actions.go: findings and their repairs
//   - subject.go, complete.go, hover.go: what the cursor is on, and what is offered for it
package lsp

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/gen"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A Workspace reads the files as the commands do.
type Workspace interface {
	// Enter makes a directory the one that names start from, or keeps the current one for "". It returns its absolute path.
	Enter(dir string) (string, error)
	// Read starts a check of some paths. It is called by one goroutine.
	Read(ctx context.Context, snapshot *source.Snapshot, paths []string) (*check.View, error)
	// Generate returns the findings of gen for a pattern of Go packages.
	Generate(ctx context.Context, pattern string) ([]gen.Finding, error)
	// PathOf returns the path of a download that a finding names, and any other name as it is.
	PathOf(name string) string
}

type server struct {
	protocol.UnimplementedServer
	workspace Workspace
	version   string
	ctx       context.Context // ends with the connection
	client    protocol.Client
	exit      func()

	// These are set once, by Initialize.
	dir       string
	hasFolder bool
	abilities abilities

	mutex      sync.Mutex
	isShutDown bool
	documents  map[string]*document // by absolute path
	rounds     rounds
	goFiles    goFiles
	published  published
}

// abilities are those of the editor.
type abilities struct {
	encoding           protocol.PositionEncodingKind
	markdown, canWatch bool
}

// ErrNoShutdown says that the editor ended the server without asking it to shut down.
var ErrNoShutdown = errors.New("the editor left without a shutdown request")

// Serve answers an editor until it asks to exit, or its input ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, workspace Workspace, version string) error {
	ctx, exit := context.WithCancel(ctx)
	defer exit()
	conn := jsonrpc2.NewConn(newStream(in, out), jsonrpc2.WithCodec(codec{}))
	s := &server{workspace: workspace, version: version, ctx: ctx, client: protocol.ClientDispatcher(conn), exit: exit, documents: map[string]*document{}}
	s.rounds.wake, s.rounds.progress = make(chan struct{}, 1), make(chan struct{})
	conn.Go(ctx, s.guard(protocol.CancelHandler(protocol.ServerHandler(s, jsonrpc2.MethodNotFoundHandler))))
	select {
	case <-ctx.Done():
	case <-conn.Done():
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.isShutDown {
		return errors.Join(ErrNoShutdown, conn.Err())
	}
	return nil
}

func (s *server) Initialize(_ context.Context, params *protocol.InitializeParams) (_ *protocol.InitializeResult, err error) {
	var folder uri.URI
	if folders, _ := params.WorkspaceFolders.Get(); len(folders) > 0 {
		folder = folders[0].URI
	} else if root := params.RootURI; root != nil { //nolint:staticcheck // older editors send only this
		folder = *root
	}
	dir := ""
	if s.hasFolder = folder.IsFile(); s.hasFolder {
		dir = folder.FsPath()
	}
	if s.dir, err = s.workspace.Enter(dir); err != nil {
		return nil, err
	}
	s.abilities = abilitiesOf(params.Capabilities)
	go s.checkInRounds()
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "crdsmith", Version: protocol.NewOptional(s.version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: s.abilities.encoding,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: protocol.Boolean(true),
			},
			CompletionProvider: &protocol.CompletionOptions{TriggerCharacters: []string{" ", "/"}},
			HoverProvider:      protocol.Boolean(true),
			DefinitionProvider: protocol.Boolean(true),
			CodeActionProvider: &protocol.CodeActionOptions{CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix}},
		},
	}, nil
}

func abilitiesOf(c protocol.ClientCapabilities) abilities {
	a := abilities{encoding: protocol.PositionEncodingKindUTF16}
	if c.General != nil {
		for _, encoding := range slices.Backward(c.General.PositionEncodings) {
			if unitsOf[encoding] != nil {
				a.encoding = encoding
			}
		}
	}
	a.markdown = c.TextDocument != nil && c.TextDocument.Hover != nil && slices.Contains(c.TextDocument.Hover.ContentFormat, protocol.MarkupKindMarkdown)
	if c.Workspace != nil && c.Workspace.DidChangeWatchedFiles != nil {
		dynamic := c.Workspace.DidChangeWatchedFiles.DynamicRegistration
		a.canWatch = dynamic != nil && *dynamic
	}
	return a
}

// Initialized asks to hear of changes on disk. Without that, they show at the next edit.
func (s *server) Initialized(context.Context, *protocol.InitializedParams) error {
	if s.abilities.canWatch && s.hasFolder {
		watch := protocol.Registration{
			ID: "files", Method: protocol.MethodWorkspaceDidChangeWatchedFiles,
			RegisterOptions: protocol.LSPAny(`{"watchers": [{"globPattern": "**/*.{yaml,yml,json,tpl,env,lock}"}]}`),
		}
		go func() {
			_ = s.client.RegisterCapability(s.ctx, &protocol.RegistrationParams{Registrations: []protocol.Registration{watch}})
		}()
	}
	return nil
}

func (s *server) Shutdown(context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.isShutDown = true
	return nil
}

func (s *server) Exit(context.Context) error {
	s.exit()
	return nil
}

// pathOf returns the absolute path of a file that a finding names.
func (s *server) pathOf(name string) string {
	if name = s.workspace.PathOf(name); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(s.dir, name)
}

// nameOf returns the name that findings have for an absolute path.
func (s *server) nameOf(path string) string {
	if name, err := filepath.Rel(s.dir, path); err == nil {
		return name
	}
	return path
}
