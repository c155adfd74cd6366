package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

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

// fetched returns a function for the CRDs of all downloads. For a check of a part of the repository, it renders the whole.
func (f *checkFlags) fetched(ctx context.Context, d *deployment, options check.Options) func() check.Fetched {
	if len(f.locked.store.Lock) == 0 {
		return nil
	}
	return func() check.Fetched {
		fetched := check.Fetched{CRDs: d.fetchedCRDs}
		if !d.isWhole {
			// What fails out there is no fault of the inputs.
			all := *f
			all.render, all.locked, all.memo = true, new(*f.locked), nil
			all.locked.store = &remote.Store{Lock: f.locked.store.Lock, Dir: f.locked.store.Dir}
			inputs, _ := findEach(&repository.Finder{Exclude: f.excluded, AllowEmpty: true}, []string{f.locked.dir})
			if whole, err := all.deploy(ctx, all.checkouts(inputs), inputs, options); err == nil {
				fetched.CRDs, fetched.Families = slices.Concat(whole.fetchedCRDs, d.fetchedCRDs), familiesOf(whole.Objects)
			}
		}
		if file := f.locked.cluster(remote.FileName); file != nil {
			fetched.Cluster = load.CRDsIn(ctx, []*source.File{file})
		}
		return fetched
	}
}

// familiesOf returns a function that says where the objects of a file go, however it is spelt.
func familiesOf(objects []*source.Document) func(file string) []*diag.Family {
	families := map[string][]*diag.Family{}
	for _, doc := range objects {
		file, _ := filepath.Abs(doc.Origin()) // the walk has needed it too
		families[file] = append(families[file], doc.Rendered.Render.Family)
	}
	return func(file string) []*diag.Family {
		file, _ = filepath.Abs(file)
		return families[file]
	}
}

// unfetched returns the sources that were asked for, and are not in the cache.
func (l *locked) unfetched() (sources []remote.Source) {
	for _, want := range l.store.Wants() {
		if _, state := l.store.State(want.Source()); state != remote.Cached {
			sources = append(sources, want.Source())
		}
	}
	return sources
}

// uncached has a remark for the pins that the cache lacks. flags are those with which fetch supplies them.
func (l *locked) uncached(severity diag.Severity, flags string) (remarks []diag.Remark) {
	var missing []remote.Pin
	for _, pin := range l.store.Lock.Pins() {
		switch _, state := l.store.State(pin.Source); {
		case state == remote.Cached:
		case pin.Kind != remote.Cluster:
			missing = append(missing, pin)
		case flags == "":
			// Not everyone can reach the cluster, so this never fails a run.
			remarks = append(remarks, diag.Remark{Severity: diag.Warning, Name: "not-cached",
				Message: fmt.Sprintf("the cache lacks the cluster %s of %s; run crdsmith fetch --from-cluster", pin.Address, remote.LockName)})
		}
	}
	if missing != nil {
		remarks = append(remarks, diag.Remark{Severity: severity, Name: "not-cached", Message: fmt.Sprintf(
			"the cache lacks %s of %s, such as %s; run crdsmith fetch%s", prose.Count(len(missing), "source"), remote.LockName, missing[0], flags)})
	}
	return remarks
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
		if name, isFetched := remote.OwnerOf(doc.Origin()); isFetched {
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
		winner := "an object is held to the one in its own roots, or else to either"
		if pair[0] == "the repository" {
			winner = "the repository's counts"
		}
		remarks = append(remarks, diag.Remark{Severity: diag.Warning, Name: "two-versions", Message: fmt.Sprintf(
			"%s and %s have different versions of %s; %s", pair[0], pair[1], prose.List(names[pair], "and"), winner)})
	}
	return remarks
}
