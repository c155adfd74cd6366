package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// LockName is the name of the lock file.
const LockName = "crdsmith.lock"

const lockFormat = 1

// A Pin says what a source was when it was fetched.
type Pin struct {
	Source
	// Resolved is the version or tag that a range stood for, or a cluster's release.
	Resolved string
	// Digest is a commit, or sha256: and the hash of a file or of an OCI manifest.
	Digest string
}

var digestForm = regexp.MustCompile(`^(?:sha256:[0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{64})$`)

// Folder names the pin's directory in the cache.
func (p Pin) Folder() string { return string(p.Kind) + "-" + strings.TrimPrefix(p.Digest, "sha256:") }

// Name is how findings spell the download.
func (p Pin) Name() string {
	_, address, hasScheme := strings.Cut(p.Address, "://")
	if !hasScheme {
		address = p.Address
	}
	return Source{Address: strings.ReplaceAll(address, nameSeparator, "/"), Version: cmp.Or(p.Resolved, p.Version)}.String()
}

// A Lock holds a pin for each source.
type Lock map[Source]Pin

type lockFile struct {
	Version int         `yaml:"version"`
	Sources []lockEntry `yaml:"sources"`
}

type lockEntry struct {
	URL      string `yaml:"url,omitempty"`
	Git      string `yaml:"git,omitempty"`
	Chart    string `yaml:"chart,omitempty"`
	Artifact string `yaml:"artifact,omitempty"`
	Cluster  string `yaml:"cluster,omitempty"`
	Version  string `yaml:"version,omitempty"`
	Resolved string `yaml:"resolved,omitempty"`
	Digest   string `yaml:"digest,omitempty"`
	Commit   string `yaml:"commit,omitempty"`
}

func (e *lockEntry) addresses() map[Kind]*string {
	return map[Kind]*string{File: &e.URL, Git: &e.Git, Chart: &e.Chart, Artifact: &e.Artifact, Cluster: &e.Cluster}
}

// ReadLock returns an empty lock if there is no such file.
func ReadLock(path string) (Lock, error) {
	text, err := source.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Lock{}, nil
	}
	if err != nil {
		return nil, err
	}
	lock, err := ParseLock(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore it, or delete it and run crdsmith fetch", path, err)
	}
	return lock, nil
}

// ParseLock reads the text of a lock file.
func ParseLock(text string) (Lock, error) {
	var file lockFile
	if err := yaml.NewDecoder(strings.NewReader(text)).Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if file.Version != lockFormat {
		return nil, fmt.Errorf("it has version %d, and this crdsmith reads version %d", file.Version, lockFormat)
	}
	lock := Lock{}
	for i, entry := range file.Sources {
		var pins []Pin
		for kind, address := range entry.addresses() {
			if *address != "" {
				pins = append(pins, Pin{Source{kind, *address, entry.Version}, entry.Resolved, cmp.Or(entry.Digest, entry.Commit)})
			}
		}
		if len(pins) != 1 || !digestForm.MatchString(pins[0].Digest) {
			return nil, fmt.Errorf("source %d needs one address, and a digest or a commit", i+1)
		}
		lock[pins[0].Source] = pins[0]
	}
	return lock, nil
}

// Pins returns the pins in the order of the file.
func (l Lock) Pins() []Pin {
	return slices.SortedFunc(maps.Values(l), func(x, y Pin) int { return x.compare(y.Source) })
}

// Text returns the content of the lock file.
func (l Lock) Text() []byte {
	file := lockFile{Version: lockFormat}
	for _, pin := range l.Pins() {
		entry := lockEntry{Version: pin.Version, Resolved: pin.Resolved, Digest: pin.Digest}
		if pin.Kind == Git {
			entry.Commit, entry.Digest = pin.Digest, ""
		}
		*entry.addresses()[pin.Kind] = pin.Address
		file.Sources = append(file.Sources, entry)
	}
	text := bytes.NewBufferString("# Written by crdsmith fetch. Commit it.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	_ = encoder.Encode(file) // strings always encode
	return text.Bytes()
}

// Cluster returns the pin of the cluster that was saved, if one was.
func (l Lock) Cluster() (Pin, bool) {
	for _, pin := range l.Pins() {
		if pin.Kind == Cluster {
			return pin, true
		}
	}
	return Pin{}, false
}
