package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// A locked repository has a lock, which may be empty, and the sources that its settings add.
type locked struct {
	dir     string // of the lock, as the user would spell it
	top     string
	store   *remote.Store
	sources []render.Source
}

// lockedAt reads the lock for a path: beside the settings, or else at the top of the repository.
func (f *checkFlags) lockedAt(name string) (*locked, error) {
	dir, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	l := &locked{top: render.TopOf(dir, f.config)}
	settings := f.config
	if found := findConfig(dir); !f.isConfigGiven {
		settings = ""
		if found != "" {
			settings = fromHere(filepath.Join(dir, found))
		}
	}
	l.dir = fromHere(l.top)
	if settings != "" {
		l.dir = filepath.Dir(settings)
	}
	return l, l.read(l.dir, settings, settings)
}

// fromHere spells an absolute path from the current directory.
func fromHere(path string) string {
	here, _ := os.Getwd() // without it the path stays absolute
	if relative, err := filepath.Rel(here, path); err == nil {
		return relative
	}
	return path
}

func (l *locked) read(dir, settings, name string) error {
	c, err := readConfig(settings)
	if err != nil {
		return err
	}
	lock, err := remote.ReadLock(filepath.Join(dir, remote.LockName))
	cache, _ := remote.CacheDir() // without one, nothing is cached
	l.store, l.sources = &remote.Store{Lock: lock, Dir: cache}, c.sources(name)
	return err
}

// in returns the same repository in a copy of another commit.
func (l *locked) in(copied, prefix string) (*locked, error) {
	dir, _ := filepath.Abs(l.dir) // lockedAt has done so
	below, err := filepath.Rel(l.top, dir)
	if err != nil || !filepath.IsLocal(below) {
		return l, nil
	}
	settings := filepath.Join(copied, below, configName)
	if _, err := readConfig(settings); err != nil {
		settings = "" // what was broken then is no fault of today's files
	}
	then := &locked{dir: l.dir, top: l.top}
	return then, then.read(filepath.Join(copied, below), settings, prefix+configName)
}

// isWhole reports whether some directories hold all that the lock is for.
func (l *locked) isWhole(dirs []string) bool {
	own, _ := filepath.Abs(l.dir)
	return slices.ContainsFunc(dirs, func(dir string) bool {
		dir, _ = filepath.Abs(dir)
		below, err := filepath.Rel(dir, own)
		return err == nil && filepath.IsLocal(below)
	})
}

// cluster returns a file of the cluster that was saved, or nil.
func (l *locked) cluster(name string) *source.File {
	pin, isSaved := l.store.Lock.Cluster()
	if _, state := l.store.State(pin.Source); !isSaved || state != remote.Cached {
		return nil
	}
	file := l.store.File(pin, name)
	file.LacksParams = true
	return file
}

// fetchedCRDs returns a function for the CRDs of all downloads. For a check of a part of the repository, it renders the rest.
func (f *checkFlags) fetchedCRDs(ctx context.Context, d *deployment, options check.Options) func() []*source.Document {
	if len(f.locked.store.Lock) == 0 {
		return nil
	}
	return sync.OnceValue(func() []*source.Document {
		crds := d.fetchedCRDs
		if !d.isWhole {
			// What fails out there is no fault of the inputs.
			rest := *f
			rest.render, rest.locked = true, new(*f.locked)
			rest.locked.store = &remote.Store{Lock: f.locked.store.Lock, Dir: f.locked.store.Dir}
			inputs, _ := findEach(&repository.Finder{Exclude: f.excluded, AllowEmpty: true}, []string{f.locked.dir})
			if whole, err := rest.deploy(ctx, rest.checkouts(inputs), inputs, options); err == nil {
				crds = slices.Concat(crds, whole.fetchedCRDs)
			}
		}
		if file := f.locked.cluster(remote.FileName); file != nil {
			crds = slices.Concat(crds, load.CRDsIn(ctx, []*source.File{file}))
		}
		return crds
	})
}

// remark says what the lock and the cache lack.
func (l *locked) remark(summary *diag.Summary, severity diag.Severity, hint string) {
	var uncached []string
	for _, want := range l.store.Wants() {
		if _, state := l.store.State(want.Source()); state != remote.Cached && hint == "" {
			summary.Unfetched++
		}
	}
	for _, pin := range l.store.Lock.Pins() {
		if _, state := l.store.State(pin.Source); state == remote.Uncached {
			uncached = append(uncached, pin.String())
			if pin.Kind == remote.Cluster {
				hint += " --from-cluster"
			}
		}
	}
	if uncached != nil {
		summary.Remarks = append(summary.Remarks, diag.Remark{Severity: severity, Name: "not-cached", Message: fmt.Sprintf(
			"the cache lacks %s of %s, such as %s; run crdsmith fetch%s", prose.Count(len(uncached), "source"), remote.LockName, uncached[0], hint)})
	}
}

// askedAt returns the place that asks for each download, by its name.
func (l *locked) askedAt() map[string]diag.Related {
	places := map[string]diag.Related{}
	for _, want := range l.store.Wants() {
		if pin, state := l.store.State(want.Source()); state == remote.Cached {
			name, _ := remote.OwnerOf(l.store.NameOf(pin.Folder(), ""))
			places[name] = want.At
		}
	}
	return places
}

// rivalCRDs has a remark for each two places that give one cluster different versions of a CRD, of which one is a download.
func rivalCRDs(own, fetched []*source.Document) (remarks []diag.Remark) {
	placeOf := func(doc *source.Document) string {
		if name, isFetched := remote.OwnerOf(cmp.Or(renderedFile(doc), doc.Chunk.File.Name)); isFetched {
			return name
		}
		return "the repository"
	}
	versions := diag.Keys("spec", "versions")
	firsts, names := map[string]*source.Document{}, map[[2]string][]string{}
	var pairs [][2]string
	for i, doc := range slices.Concat(own, fetched) {
		first := firsts[doc.Name()]
		if first == nil {
			firsts[doc.Name()] = doc
			continue
		}
		x, _ := versions.In(first.Object)
		y, _ := versions.In(doc.Object)
		pair := [2]string{placeOf(first), placeOf(doc)}
		if i < len(own) || reflect.DeepEqual(x, y) || slices.Contains(names[pair], doc.Name()) {
			continue
		}
		if names[pair] == nil {
			pairs = append(pairs, pair)
		}
		names[pair] = append(names[pair], doc.Name())
	}
	for _, pair := range pairs {
		winner := "the first counts, except in the roots that deploy the second"
		if pair[0] == "the repository" {
			winner = "the repository's counts"
		}
		remarks = append(remarks, diag.Remark{Severity: diag.Warning, Name: "two-versions", Message: fmt.Sprintf(
			"%s and %s have different versions of %s; %s", pair[0], pair[1], prose.List(names[pair], "and"), winner)})
	}
	return remarks
}

func renderedFile(doc *source.Document) string {
	if doc.Rendered == nil {
		return ""
	}
	return doc.Rendered.File
}
