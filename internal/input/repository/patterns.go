package repository

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// Patterns are lines of .gitignore files, each tied to its directory.
type Patterns []gitignore.Pattern

// respell gives a line the meaning that git, or a shell's completion, has in mind.
var respell = strings.NewReplacer("[!", "[^", "/**\n", "/*\n", "\n./", "\n/")

// With adds patterns that are relative to an absolute directory.
func (p Patterns) With(dir string, lines ...string) Patterns {
	p = slices.Clip(p)
	for _, line := range lines {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			p = append(p, gitignore.ParsePattern(strings.TrimSuffix(respell.Replace("\n"+line+"\n"), "\n")[1:], segments(dir)))
		}
	}
	return p
}

func (p Patterns) withGitignoreOf(dir string) Patterns {
	text, _ := source.ReadText(filepath.Join(dir, ".gitignore")) // most directories have none
	return p.With(dir, strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })...)
}

func (p Patterns) match(absolute string, isDir bool) bool {
	if len(p) == 0 {
		return false
	}
	path, parentIsBack := segments(absolute), false
	for _, pattern := range slices.Backward(p) {
		result := pattern.Match(path, isDir)
		// To take a directory back in undoes what left it out, and no pattern for the files in it.
		isOfParent := result != gitignore.NoMatch && pattern.Match(path[:len(path)-1], true) != gitignore.NoMatch
		switch {
		case result == gitignore.NoMatch || isOfParent && parentIsBack:
		case result == gitignore.Include && isOfParent && !isDir:
			parentIsBack = true
		default:
			return result == gitignore.Exclude
		}
	}
	return false
}

func segments(path string) []string {
	return strings.FieldsFunc(filepath.ToSlash(path), func(r rune) bool { return r == '/' })
}
