package repository

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

type git struct {
	ctx context.Context
	dir string
}

// openGit finds the repository of a path, which may be gone from the work tree, and its name there.
func openGit(ctx context.Context, name string) (_ git, inRepository string, _ error) {
	dir, err := filepath.Abs(name)
	if err != nil {
		return git{}, "", source.Unreadable(name, err)
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for info, err := os.Stat(dir); (err != nil || !info.IsDir()) && dir != filepath.Dir(dir); info, err = os.Stat(dir) {
		dir, inRepository = filepath.Dir(dir), path.Join(filepath.Base(dir), inRepository)
	}
	g := git{ctx, dir}
	prefix, err := g.run(nil, "rev-parse", "--show-prefix")
	if err != nil {
		return g, "", fmt.Errorf("%s: %w", name, err)
	}
	return g, path.Join(".", strings.TrimSuffix(string(prefix), "\n"), inRepository), nil
}

func (g git) run(stdin io.Reader, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(g.ctx, "git", args...)
	// A partial clone would fetch what it lacks.
	cmd.Dir, cmd.Stdin, cmd.Env = g.dir, stdin, append(os.Environ(), "GIT_NO_LAZY_FETCH=1")
	output, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = errors.New("git: " + strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "fatal: "))
	}
	return output, err
}

// treeOf returns the name of a commit's tree.
func (g git) treeOf(ref string) (string, error) {
	tree, err := g.run(nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{tree}")
	return strings.TrimSpace(string(tree)), err
}

// export copies the wanted files of a tree to a scratch directory. Their names start at the top of the repository.
func (g git) export(tree, scratch string, isWanted func(name string) bool) error {
	listing, err := g.run(nil, "ls-tree", "-r", "-z", "--full-tree", tree)
	if err != nil {
		return err
	}
	var names []string
	var requests strings.Builder
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fields[1] == "blob" && isWanted(name) {
			object := fields[2]
			if fields[0] == "120000" && !strings.Contains(name, "\n") { // a link, which git follows by name
				object = tree + ":" + name
			}
			names = append(names, name)
			requests.WriteString(object + "\n")
		}
	}
	contents, err := g.run(strings.NewReader(requests.String()), "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return err
	}
	defer root.Close()
	replies := bufio.NewReader(bytes.NewReader(contents))
	for _, name := range names {
		var kind string
		var size int
		if _, err := fmt.Fscanln(replies, &kind, &size); err != nil {
			return fmt.Errorf("git does not have the content of %s", name)
		}
		content := make([]byte, size+len("\n"))
		_, err = io.ReadFull(replies, content)
		if err == nil && kind == "blob" {
			err = cmp.Or(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, content[:size], 0o600))
		}
		if err != nil {
			return err
		}
	}
	// This marks the top, above which a walk reads no settings.
	if err := root.Mkdir(".git", 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
