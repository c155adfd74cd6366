package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

func TestUnpack(t *testing.T) {
	for want, header := range map[string]tar.Header{
		"leads out of its folder": {Name: "chart/../../escaped"},
		`path "/escaped"`:         {Name: "/escaped"},
		`path "..\\escaped"`:      {Name: `..\escaped`},
		"more than 512 MiB":       {Name: "chart/large", Size: maxUnpacked + 1},
		"":                        {Name: "chart/link", Typeflag: tar.TypeSymlink, Linkname: ".."},
	} {
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		writer := tar.NewWriter(zipped)
		if err := errors.Join(writer.WriteHeader(&header), zipped.Close()); err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		err := unpack(archive.Bytes(), filepath.Join(dir, "inner"), true)
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) || len(testutil.Must(os.ReadDir(dir))) > 0 {
			t.Errorf("%s: got %v, want %q and no file", header.Name, err, want)
		}
	}
}

// asking returns options for a repository that asks for one URL after the other, each once it has the one before.
func asking(dir string, urls ...string) Options {
	return Options{Dir: dir, Progress: func(Event) {}, Find: func(store *remote.Store) error {
		for _, url := range urls {
			if _, state := store.Find(remote.Request{Kind: remote.File, URL: url}, source.Trail{}); state != remote.Cached {
				break
			}
		}
		return nil
	}}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRunsAtTheSameTime(t *testing.T) {
	content := strings.Repeat("a: b\n", 10_000)
	url, dir := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }), t.TempDir()
	var running sync.WaitGroup
	for range 8 {
		running.Go(func() {
			outcome := testutil.Must(Run(t.Context(), asking(dir, url)))
			kept, err := os.ReadFile(filepath.Join(dir, outcome.Lock.Pins()[0].Folder(), remote.FileName))
			if outcome.Failed > 0 || string(kept) != content {
				t.Errorf("got %+v, %d bytes and %v", outcome, len(kept), err)
			}
		})
	}
	running.Wait()
	if entries := testutil.Must(os.ReadDir(dir)); len(entries) != 1 {
		t.Errorf("the cache has %v", entries)
	}
}

func TestAnInterruptedRunLeavesNothing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	url, dir := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "the start")
		w.(http.Flusher).Flush()
		interrupt()
		<-r.Context().Done()
	}), t.TempDir()
	if _, err := Run(ctx, asking(dir, url)); !errors.Is(err, context.Canceled) || len(testutil.Must(os.ReadDir(dir))) > 0 {
		t.Errorf("got %v and %v", err, testutil.Must(os.ReadDir(dir)))
	}
}

func TestLimits(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/large" {
			w.Header().Set("Content-Length", fmt.Sprint(maxDownload+1))
		}
		fmt.Fprint(w, r.URL.Path)
	})
	var chain []string
	for i := range MaxDepth + 2 {
		chain = append(chain, fmt.Sprint(url, "/", i))
	}
	for want, urls := range map[string][]string{"more than 5 deep": chain, "larger than 128 MiB": {url + "/large"}} {
		var got error
		options := asking(t.TempDir(), urls...)
		options.Progress = func(event Event) { got = event.Err }
		if outcome := testutil.Must(Run(t.Context(), options)); outcome.Failed != 1 || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
