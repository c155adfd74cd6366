package lsp

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/gen"
)

var (
	// apiTypes matches a Go file with the markers or the embedded type of an API.
	apiTypes = regexp.MustCompile(`\+groupName|\+kubebuilder:(object|validation|default|resource|subresource)|\.TypeMeta\s+` + "`")
	// versionName matches the directory of one version of an API.
	versionName = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)
)

// goFiles runs gen for one directory at a time.
type goFiles struct {
	oneAtATime sync.Mutex
	cancels    map[string]func() // by directory, and only used between messages
}

// generate gives the API of a saved Go file the findings of gen.
func (s *server) generate(saved *document) {
	dir := filepath.Dir(saved.path)
	isVersion := versionName.MatchString(filepath.Base(dir))
	if !saved.uri.IsFile() || !apiTypes.Match(saved.bytes) && (!isVersion || !strings.Contains(string(saved.bytes), `json:"`)) {
		return
	}
	pattern := dir
	if isVersion { // a CRD has the types of all its versions
		dir = filepath.Dir(dir)
		pattern = filepath.Join(dir, "...")
	}
	if s.goFiles.cancels == nil {
		s.goFiles.cancels = map[string]func(){}
	}
	if cancel := s.goFiles.cancels[dir]; cancel != nil {
		cancel()
	}
	ctx, cancel := context.WithCancel(s.ctx)
	s.goFiles.cancels[dir] = cancel
	s.mutex.Lock()
	documents := maps.Clone(s.documents)
	s.mutex.Unlock()
	go func() {
		s.goFiles.oneAtATime.Lock()
		defer s.goFiles.oneAtATime.Unlock()
		var found []gen.Finding
		err := unlessCrashed(func() (err error) {
			if ctx.Err() == nil {
				found, err = s.workspace.Generate(ctx, pattern)
			}
			return err
		})
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			s.log("gen: " + err.Error()) // the editor's Go server shows why a package does not load
		}
		findings := map[string][]diag.Finding{saved.path: nil}
		for _, f := range found {
			if f.IsShown() {
				findings[s.pathOf(f.File)] = append(findings[s.pathOf(f.File)], f.Finding)
			}
		}
		s.published.Lock()
		defer s.published.Unlock()
		s.send(&s.published.ofGen, documents, findings, func(path string) bool {
			return findings[path] != nil || filepath.Dir(path) == dir || isVersion && strings.HasPrefix(path, dir+string(filepath.Separator))
		})
	}()
}
