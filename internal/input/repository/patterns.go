package repository

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// Patterns are lines in the syntax of .gitignore, each tied to its directory.
// The last one that matches a path decides.
type Patterns []pattern

type pattern struct {
	dir       string // absolute, and ends in a separator
	glob      string // for the path below dir
	takesBack bool
	dirsOnly  bool
}

// With adds patterns that a user typed, relative to an absolute directory.
// Unlike git, it reads ./x as /x, since that is how a shell completes a path.
func (p Patterns) With(dir string, lines ...string) Patterns {
	p = slices.Clip(p)
	for _, line := range lines {
		if strings.HasPrefix(line, "./") {
			line = line[len("."):]
		}
		p = p.withLine(dir, line)
	}
	return p
}

// withFile adds the patterns of a file in an absolute directory, if it has that file.
func (p Patterns) withFile(dir, name string) Patterns {
	text, _ := source.ReadText(filepath.Join(dir, name))
	p = slices.Clip(p)
	for line := range strings.Lines(text) {
		p = p.withLine(dir, strings.TrimRight(line, "\r\n"))
	}
	return p
}

var (
	trailingSpaces = regexp.MustCompile(`(\\.)? *$`)
	manyStars      = regexp.MustCompile(`\*{3,}`)
	// Git has no alternatives in braces.
	literalBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)
)

func (p Patterns) withLine(dir, line string) Patterns {
	if strings.HasPrefix(line, "#") {
		return p
	}
	const separator = string(filepath.Separator)
	next := pattern{dir: strings.TrimSuffix(dir, separator) + separator}
	line = trailingSpaces.ReplaceAllString(line, "$1")
	line, next.takesBack = strings.CutPrefix(line, "!")
	line, next.dirsOnly = strings.CutSuffix(line, "/")
	if line == "" {
		return p
	}
	if !strings.Contains(line, "/") {
		line = "**/" + line
	}
	line = manyStars.ReplaceAllString(line, "**")
	if strings.HasSuffix(line, "/**") {
		line += "/*" // what is in the directory, and not the directory itself
	}
	next.glob = literalBraces.Replace(strings.TrimPrefix(line, "/"))
	return append(p, next)
}

// match reports whether the patterns leave out an entry of a directory that they keep.
func (p Patterns) match(absolute string, isDir bool) bool {
	for _, pattern := range slices.Backward(p) {
		below, isBelow := strings.CutPrefix(absolute, pattern.dir)
		if !isBelow || pattern.dirsOnly && !isDir {
			continue
		}
		// As in git, a malformed pattern matches nothing.
		if matches, _ := doublestar.Match(pattern.glob, filepath.ToSlash(below)); matches {
			return !pattern.takesBack
		}
	}
	return false
}

// cover reports whether the patterns leave out a directory, or one above it.
func (p Patterns) cover(dir string) bool {
	const isDir = true
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if p.match(dir, isDir) {
			return true
		}
	}
	return false
}
