package repository

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/crdsmith/crdsmith/internal/source"
)

// Patterns are lines of .gitignore files, each tied to its directory.
type Patterns []gitignore.Pattern

// With adds patterns that are relative to an absolute directory.
func (p Patterns) With(dir string, lines ...string) Patterns {
	p = slices.Clip(p)
	for _, line := range lines {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			p = append(p, gitignore.ParsePattern(line, segments(dir)))
		}
	}
	return p
}

func (p Patterns) withGitignoreOf(dir string) Patterns {
	text, _ := source.ReadText(filepath.Join(dir, ".gitignore")) // most directories have none
	return p.With(dir, strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })...)
}

func (p Patterns) match(absolute string, isDir bool) bool {
	return len(p) > 0 && gitignore.NewMatcher(p).Match(segments(absolute), isDir)
}

func segments(path string) []string {
	return strings.FieldsFunc(filepath.ToSlash(path), func(r rune) bool { return r == '/' })
}
