package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/crdsmith/crdsmith/internal/input/remote"
)

// timeLimit is for one source, with all its requests and retries.
const timeLimit = 10 * time.Minute

// A downloader fills the cache. It is safe for concurrent use.
type downloader struct {
	dir     string
	indexes sync.Map // func() (*repo.IndexFile, error) by repository
}

func newDownloader(dir string) *downloader { return &downloader{dir: dir} }

// download returns the pin of what it has put in the cache. If it is given a digest, nothing else is taken.
func (d *downloader) download(ctx context.Context, request remote.Request, pin remote.Pin) (remote.Pin, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	// The parser's own error would quote a part of the password.
	if _, err := url.Parse(request.URL); err != nil && strings.Contains(request.URL, "://") {
		return pin, errors.New("its address is no URL; in a login, write / as %2F and ? as %3F")
	}
	write := d.file
	switch {
	case request.Kind == remote.Git:
		write = d.git
	case request.Kind == remote.Artifact || strings.HasPrefix(request.URL, "oci://"):
		write = d.registry
	case request.Kind == remote.Chart:
		write = d.chart
	}
	got, err := d.fill(func(dir string) (remote.Pin, error) {
		got, err := write(ctx, request, pin, dir)
		if err == nil && pin.Digest != "" && got.Digest != pin.Digest {
			err = fmt.Errorf("the download is %s, but %s has %s; if that is intended, run crdsmith fetch --update", got.Digest, remote.LockName, pin.Digest)
		}
		return got, err
	})
	if err != nil {
		return got, errors.New(remote.Redact(err.Error()))
	}
	return got, nil
}

const partialPrefix = "partial-"

// fill has a function write a temporary folder, which then gets its name in one step.
// So neither an interrupted run nor a second one at the same time leaves a folder that is not whole.
func (d *downloader) fill(write func(dir string) (remote.Pin, error)) (remote.Pin, error) {
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return remote.Pin{}, err
	}
	d.removeLeftovers()
	partial, err := os.MkdirTemp(d.dir, partialPrefix)
	if err != nil {
		return remote.Pin{}, err
	}
	defer os.RemoveAll(partial)
	pin, err := write(partial)
	if err != nil {
		return pin, err
	}
	final := filepath.Join(d.dir, pin.Folder())
	err = os.Rename(partial, final)
	if _, missing := os.Stat(final); missing == nil {
		return pin, nil // the same content, whoever wrote it
	}
	return pin, err
}

// removeLeftovers removes what a run that was killed has left.
func (d *downloader) removeLeftovers() {
	names, _ := filepath.Glob(filepath.Join(d.dir, partialPrefix+"*")) // the pattern is valid
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > 2*timeLimit {
			_ = os.RemoveAll(name) // another run may be removing it
		}
	}
}

func digestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
