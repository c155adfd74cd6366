package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crdsmith/crdsmith/internal/input/remote"
)

var (
	commitForm  = regexp.MustCompile(`^[0-9a-f]{40}$`)
	commitStart = regexp.MustCompile(`^[0-9a-f]{7,39}$`)
)

// git writes the files of one commit, with the user's own git and its settings.
func (d *downloader) git(ctx context.Context, request remote.Request, pin remote.Pin, dir string) (remote.Pin, error) {
	// The repository remembers the address with its login, so it stays out of the cache.
	scratch, err := os.MkdirTemp("", "crdsmith-")
	if err != nil {
		return pin, err
	}
	defer os.RemoveAll(scratch)
	g := gitCommand{ctx, scratch}
	if _, err := g.run("init", "--quiet", "--bare"); err != nil {
		return pin, err
	}
	if pin.Digest == "" {
		pin.Digest, pin.Resolved, err = g.resolve(request)
		if err != nil {
			return pin, err
		}
	}
	// Some servers give out only what a branch or tag points at.
	if _, err := g.retry("fetch", "--quiet", "--depth=1", "--", request.URL, pin.Digest); err != nil {
		if err := g.fetchAll(request); err != nil {
			return pin, err
		}
	}
	listing, err := g.run("ls-tree", "-r", "--long", pin.Digest)
	if err != nil {
		return pin, fmt.Errorf("the repository no longer has the commit %s; if that is intended, run crdsmith fetch --update", pin.Digest)
	}
	size := 0
	for line := range strings.Lines(listing) {
		own, _ := strconv.Atoi(strings.Fields(line)[3]) // a submodule has none
		size += own
	}
	if size > maxUnpacked || strings.Count(listing, "\n") > maxFiles {
		return pin, errTooMuch
	}
	_, err = g.run("--work-tree", dir, "-c", "core.autocrlf=false", "read-tree", "-u", "--reset", pin.Digest)
	return pin, err
}

type gitCommand struct {
	ctx context.Context
	dir string
}

// ofCaller are the variables with which a hook would point git at the user's own repository.
var ofCaller = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}

func (g gitCommand) run(args ...string) (string, error) {
	command := exec.CommandContext(g.ctx, "git", args...)
	command.Dir, command.WaitDelay = g.dir, time.Second
	command.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(ofCaller, name)
	})
	// Downloads run side by side, so none can ask for a password.
	command.Env = append(command.Env, "GIT_DIR="+g.dir, "GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1")
	output, err := command.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = cmp.Or(g.ctx.Err(), errors.New("git: "+strings.Join(strings.Fields(string(exit.Stderr)), " ")))
	}
	return string(output), err
}

// retry runs a command a second time, since git does not tell a passing failure from another.
func (g gitCommand) retry(args ...string) (string, error) {
	output, err := g.run(args...)
	if err == nil {
		return output, nil
	}
	select {
	case <-g.ctx.Done():
		return "", err
	case <-time.After(time.Second):
		return g.run(args...)
	}
}

func (g gitCommand) fetchAll(request remote.Request) error {
	_, err := g.run("fetch", "--quiet", "--", request.URL, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	return err
}

// resolve returns the commit of a tag, a branch, a full name or a range of tags, and for a range that tag.
func (g gitCommand) resolve(request remote.Request) (commit, tag string, err error) {
	name := cmp.Or(request.Version, "HEAD")
	if commitForm.MatchString(name) {
		return name, "", nil
	}
	listing, err := g.retry("ls-remote", "--", request.URL, name, name+"^{}", "refs/tags/*")
	if err != nil {
		return "", "", err
	}
	commits, tags := map[string]string{}, map[string]string{}
	for line := range strings.Lines(listing) {
		// The commit of an annotated tag follows the tag itself.
		commit, ref, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(line), "^{}"), "\t")
		commits[ref] = commit
		if tag, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag {
			tags[tag] = commit
		}
	}
	if commit := cmp.Or(commits[name], tags[name], commits["refs/heads/"+name]); commit != "" {
		return commit, "", nil
	}
	if commitStart.MatchString(name) && g.fetchAll(request) == nil {
		if commit, err := g.run("rev-parse", "--verify", name+"^{commit}"); err == nil {
			return strings.TrimSpace(commit), "", nil
		}
	}
	if !isRange(name) {
		return "", "", fmt.Errorf("the repository has no branch or tag %s", name)
	}
	tag, err = newest(slices.Sorted(maps.Keys(tags)), name)
	return tags[tag], tag, err
}
