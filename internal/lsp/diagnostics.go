package lsp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A report is the findings of one file, with their diagnostics in the same order.
type report struct {
	document    *document // nil if the file is not open
	findings    []diag.Finding
	diagnostics []protocol.Diagnostic
}

// published has the reports that the editor shows, by absolute path.
type published struct {
	sync.Mutex
	ofCheck, ofGen map[string]report
}

// publish sends the reports of the files for which the results are complete.
func (r round) publish(ctx context.Context, results []diag.Result, isComplete func(path string) bool) {
	type identity struct {
		path, message string
		line, column  int
		rule          diag.Rule
	}
	findings, isListed := map[string][]diag.Finding{}, map[identity]bool{}
	for path := range r.documents {
		findings[path] = nil
	}
	for i := range results {
		for _, f := range results[i].Findings {
			if !f.IsShown() || results[i].Folds(&f) {
				continue
			}
			path := r.pathOf(results[i].FileOf(&f))
			// Roots that are judged apart do not know of each other's findings.
			if id := (identity{path, f.Message, f.Line, f.Column, f.Rule}); !isListed[id] {
				isListed[id], findings[path] = results[i].Render != nil, append(findings[path], f)
			}
		}
	}
	r.published.Lock()
	defer r.published.Unlock()
	if ctx.Err() == nil {
		r.send(&r.published.ofCheck, r.documents, findings, isComplete)
	}
}

// send replaces the reports of the paths that are in scope, and tells the editor of those that have changed.
func (s *server) send(reports *map[string]report, documents map[string]*document, findings map[string][]diag.Finding, isInScope func(path string) bool) {
	if *reports == nil {
		*reports = map[string]report{}
	}
	places := places{s, documents, map[string]*text{}}
	paths := slices.Sorted(maps.Keys(findings))
	for path := range *reports {
		if _, isListed := findings[path]; !isListed {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		if !isInScope(path) {
			continue
		}
		now := report{documents[path], findings[path], []protocol.Diagnostic{}}
		for i := range now.findings {
			now.diagnostics = append(now.diagnostics, places.diagnostic(path, &now.findings[i]))
		}
		before, wasSent := (*reports)[path]
		(*reports)[path] = now
		if now.document == nil && now.findings == nil {
			delete(*reports, path)
		}
		if wasSent && before.document == now.document && reflect.DeepEqual(before.diagnostics, now.diagnostics) {
			continue
		}
		params := &protocol.PublishDiagnosticsParams{URI: places.uriOf(path), Diagnostics: now.diagnostics}
		if now.document != nil {
			params.Version.Set(now.document.version)
		}
		_ = s.client.PublishDiagnostics(s.ctx, params) // a connection that fails ends the server by itself
	}
}

// places finds positions in open and closed files, and reads each once.
type places struct {
	*server
	documents map[string]*document
	read      map[string]*text
}

func (p places) uriOf(path string) uri.URI {
	if d := p.documents[path]; d != nil {
		return d.uri
	}
	return uri.File(path)
}

func (p places) textOf(path string) *text {
	if d := p.documents[path]; d != nil {
		return d.text
	}
	if p.read[path] == nil {
		content, _ := source.ReadText(path) // a file that is gone has one empty line
		p.read[path] = p.newText([]byte(content))
	}
	return p.read[path]
}

func (p places) location(related diag.Related) protocol.Location {
	path := p.pathOf(related.File)
	return protocol.Location{URI: p.uriOf(path), Range: p.textOf(path).rangeOf(related.Position)}
}

func (p places) diagnostic(path string, f *diag.Finding) protocol.Diagnostic {
	at, message := f.Position, f.Sentence()
	// A mark on every line of an object would hide the findings inside it.
	if f.Anchor == diag.AtDocument || at.EndLine > at.Line {
		at.EndLine = 0
	}
	if len(f.Releases) > 0 {
		message += " (Kubernetes " + strings.Join(f.Releases, ", ") + ")"
	}
	d := protocol.Diagnostic{
		Range: p.textOf(path).rangeOf(at), Severity: protocol.DiagnosticSeverityWarning,
		Code: protocol.String(f.Rule), Source: protocol.NewOptional("crdsmith"), Message: protocol.String(message),
	}
	if f.Severity == diag.Error {
		d.Severity = protocol.DiagnosticSeverityError
	} else if f.CountedByKind {
		d.Severity = protocol.DiagnosticSeverityInformation
	}
	for _, related := range f.Related {
		d.RelatedInformation = append(d.RelatedInformation, protocol.DiagnosticRelatedInformation{Location: p.location(related), Message: related.Message})
	}
	return d
}
