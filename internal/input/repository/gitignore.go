package repository

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// gitignore says what git leaves out of a directory. In a work tree that is
// git's own answer, which also rests on the index and on its other lists of
// patterns. Where git gives none, the .gitignore files are read instead.
type gitignore struct {
	listed   map[string]bool // absolute paths; nil without an answer
	patterns Patterns
}

// gitignoreAt starts a walk, or its part in a nested repository. A directory
// that the user names is read even if a pattern leaves it out.
func gitignoreAt(dir string) gitignore {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return gitignore{} // the walk reports it
	}
	if parents, inGit := parentsOf(resolved); inGit {
		listed, err := askGit(append(parents, resolved)[0], resolved, dir)
		if err == nil {
			return gitignore{listed: listed}
		}
	}
	var inherited Patterns
	if parents, inGit := parentsOf(dir); inGit {
		for _, parent := range parents {
			inherited = inherited.withFile(parent, ".gitignore")
		}
	}
	if inherited.cover(dir) {
		return gitignore{}
	}
	return gitignore{patterns: inherited}
}

// enter returns what holds for the entries of a directory.
func (g gitignore) enter(dir string) gitignore {
	if g.listed == nil {
		g.patterns = g.patterns.withFile(dir, ".gitignore")
	}
	return g
}

func (g gitignore) match(absolute string, isDir bool) bool {
	return g.listed[absolute] || g.patterns.match(absolute, isDir)
}

// askGit lists what is ignored in dir, as paths below its other name, spelt.
// The list is nil if dir itself is ignored.
func askGit(top, dir, spelt string) (map[string]bool, error) {
	if dir != top {
		relative, _ := filepath.Rel(top, dir) // it lies below
		err := readOnlyGit(top, top, "check-ignore", "--quiet", "--no-index", "./"+filepath.ToSlash(relative)).Run()
		const notIgnored = 1
		if exit, failed := errors.AsType[*exec.ExitError](err); !failed || exit.ExitCode() != notIgnored {
			return nil, err
		}
	}
	output, err := readOnlyGit(top, dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").Output()
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for name := range strings.SplitSeq(string(output), "\x00") {
		listed[filepath.Join(spelt, name)] = true
	}
	return listed, nil
}

// foreignVariables point git at another repository, as in a hook, or change how it reads a path.
var foreignVariables = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// readOnlyGit returns a command for the work tree at top. It starts no program
// that the repository's settings name: neither a file monitor, nor a
// transport for what a partial clone lacks.
func readOnlyGit(top, dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor=", "--work-tree=" + top}, args...)...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(foreignVariables, name)
	})
	cmd.Env = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(top), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	return cmd
}
