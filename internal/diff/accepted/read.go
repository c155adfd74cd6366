package accepted

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// maxFaults is how many faults of a file are reported.
const maxFaults = 10

// Read reads a file. An error names each fault in its content at its line.
func Read(file *source.File) (*File, error) {
	whole, err := file.ReadWhole()
	if err != nil {
		return nil, err
	}
	f := &File{name: file.Name, whole: whole}
	for chunk, err := range source.Bytes(file.Name, whole.Raw).Chunks() {
		if err != nil {
			return nil, err
		}
		for _, doc := range chunk.Decode() {
			if err := f.setDocument(doc); err != nil {
				return nil, err
			}
		}
	}
	if f.doc == nil {
		return f, nil
	}
	r := reader{File: f}
	r.readRoot()
	if len(r.faults) > 0 {
		return nil, errors.Join(r.faults...)
	}
	return f, nil
}

func (f *File) faultAt(at diag.Position, message string) error {
	return fmt.Errorf("%s:%d:%d: %s", f.name, at.Line, at.Column, prose.Printable(message))
}

// setDocument takes the file's only document, unless decoding it failed or lost a part.
func (f *File) setDocument(doc *source.Document) error {
	for _, finding := range doc.Findings {
		// The other findings say that the document is no Kubernetes object.
		if doc.EndsFile || finding.Rule == diag.DuplicateKey || finding.Rule == diag.LostContent {
			return f.faultAt(finding.Position, finding.Sentence())
		}
	}
	if doc.Kind() != "" {
		return f.faultAt(doc.Locate(diag.Keys("kind"), diag.AtKey), "this is a Kubernetes object, and no list of accepted changes")
	}
	if f.doc != nil {
		return f.faultAt(diag.Position{Line: doc.Line(), Column: 1}, "a second document starts here; put all entries into the first")
	}
	f.doc = doc
	return nil
}

// A reader turns a file's decoded value into entries, and gathers its faults.
type reader struct {
	*File
	faults []error
}

func (r *reader) fail(path diag.Path, anchor diag.Anchor, format string, args ...any) {
	if len(r.faults) < maxFaults {
		r.faults = append(r.faults, r.faultAt(r.doc.Locate(path, anchor), fmt.Sprintf(format, args...)))
	}
}

func (r *reader) value(path diag.Path) any {
	value, _ := path.In(r.doc.Root)
	return value
}

func (r *reader) readRoot() {
	versionPath := diag.Keys("version")
	// Another version may have other keys, so it is the only fault to report.
	switch version := r.value(versionPath); version {
	case int64(formatVersion):
	case nil:
		r.fail(nil, diag.AtValue, "a list of accepted changes starts with \"version: %d\"", formatVersion)
		return
	default:
		r.fail(versionPath, diag.AtValue, "the file has version %s, and this crdsmith reads version %d", prose.Value(version), formatVersion)
		return
	}
	r.isMapping(nil, "version", "accepted")
	for _, path := range r.items(diag.Keys("accepted")) {
		if r.isMapping(path, "reason", "rule", "change", "places") {
			r.entries = append(r.entries, r.readEntry(path))
		}
	}
}

func (r *reader) readEntry(path diag.Path) *entry {
	e := &entry{review: diag.Review{File: r.name, Position: r.doc.Locate(path.Key("reason"), diag.AtKey)}}
	e.review.Reason = strings.TrimSpace(r.text(path.Key("reason")))
	e.change.rule = r.requiredText(path.Key("rule"))
	if hidesOthers(e.change.rule) {
		r.fail(path.Key("rule"), diag.AtValue, "%s cannot be accepted, since the CRDs were not compared", e.change.rule)
	}
	if values := path.Key("change"); r.value(values) != nil && r.isMapping(values, "from", "to") {
		e.change.from = r.text(values.Key("from"))
		e.change.to = r.text(values.Key("to"))
	}
	places := path.Key("places")
	if items, isList := r.value(places).([]any); r.value(places) == nil || isList && len(items) == 0 {
		r.fail(places, diag.AtValue, "this entry has no places")
	}
	for _, item := range r.items(places) {
		if r.isMapping(item, "crd", "version", "field") {
			p := place{crd: r.requiredText(item.Key("crd")), version: r.text(item.Key("version")), field: r.text(item.Key("field"))}
			e.places = append(e.places, listedPlace{p, r.doc.Locate(item.Key("crd"), diag.AtKey)})
		}
	}
	return e
}

// isMapping reports whether the value is a mapping. Any key but the known ones is a fault.
func (r *reader) isMapping(path diag.Path, known ...string) bool {
	fields, isMapping := r.value(path).(map[string]any)
	if !isMapping {
		r.fail(path, diag.AtValue, "this must be a mapping with the keys %s, but is %s", prose.List(known, "and"), prose.Describe(r.value(path)))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) {
			r.fail(path.Key(name), diag.AtKey, "the key %s is not known; the keys here are %s", prose.Value(name), prose.List(known, "and"))
		}
	}
	return isMapping
}

// items returns the paths of a list's items. The list may be left out.
func (r *reader) items(path diag.Path) (paths []diag.Path) {
	items, isList := r.value(path).([]any)
	if !isList && r.value(path) != nil {
		r.fail(path, diag.AtValue, "%s must be a list, but is %s", path.Last(), prose.Describe(r.value(path)))
	}
	for i := range items {
		paths = append(paths, path.Index(i))
	}
	return paths
}

// text returns a string, which may be left out.
func (r *reader) text(path diag.Path) string {
	text, isText := r.value(path).(string)
	if !isText && r.value(path) != nil {
		r.fail(path, diag.AtValue, "%s must be a string, but is %s; quote it", path.Last(), prose.Describe(r.value(path)))
	}
	return text
}

func (r *reader) requiredText(path diag.Path) string {
	if value := r.value(path); value == nil || value == "" {
		r.fail(path, diag.AtValue, "%s is missing", path.Last())
	}
	return r.text(path)
}
