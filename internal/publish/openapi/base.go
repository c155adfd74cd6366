package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/prose"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/publish"
)

// A Base is an OpenAPI v2 document that CRDs are merged into.
type Base struct{ doc *source.Document }

// ReadBase reads a valid OpenAPI v2 document in JSON or YAML.
func ReadBase(file *source.File) (*Base, error) {
	var docs []*source.Document
	for chunk, err := range file.Chunks() {
		if err != nil {
			return nil, err
		}
		docs = append(docs, chunk.Decode()...)
	}
	if i := slices.IndexFunc(docs, func(doc *source.Document) bool { return doc.EndsFile }); i >= 0 {
		fault := docs[i].Findings[0]
		return nil, fmt.Errorf("%s:%d:%d: %s", file.Name, fault.Line, fault.Column, fault.Sentence())
	}
	if len(docs) != 1 || docs[0].Object["swagger"] != "2.0" {
		return nil, fmt.Errorf(`%s is not one OpenAPI v2 document, which has swagger: "2.0" at its top`, file.Name)
	}
	// Supply what a document of nothing but definitions tends to leave out.
	object := docs[0].Object
	if object["info"] == nil {
		object["info"] = map[string]any{"title": crdInfo.Title, "version": crdInfo.Version}
	}
	if object["paths"] == nil {
		object["paths"] = map[string]any{}
	}
	text, err := json.Marshal(object)
	if err == nil {
		_, err = openapiv2.ParseDocument(escapeControls(text))
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not valid OpenAPI v2: %s", file.Name, prose.Shorten(err.Error(), 500))
	}
	return &Base{docs[0]}, nil
}

type object = map[string]any

// A merger adds one part to a copy of the base.
type merger struct {
	base    *Base
	merged  object
	renamed map[string]string // by reference, such as #/definitions/a
	notes   []publish.Note
}

func (b *Base) merge(part *Part) (object, []publish.Note, error) {
	m := merger{base: b, merged: runtime.DeepCopyJSON(b.doc.Object), renamed: map[string]string{}}
	definitions, err1 := decodeSection(part.Schemas)
	parameters, err2 := decodeSection(part.Parameters)
	paths, err3 := decodeSection(part.Paths)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, nil, err
	}
	m.addNamed("definitions", definitions)
	m.addNamed("parameters", parameters)
	into := m.section("paths")
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		switch ours := m.follow(paths[path]); {
		case into[path] == nil:
			into[path] = ours
		case !reflect.DeepEqual(into[path], ours):
			m.note("paths", path, "the base keeps the path %s, so the CRD's operations on it are left out", path)
		}
	}
	return m.merged, m.notes, nil
}

func decodeSection(section Section) (object, error) {
	decoded := make(object, len(section))
	for name, text := range section {
		var value any
		if err := utiljson.Unmarshal(text, &value); err != nil {
			return nil, err
		}
		decoded[name] = value
	}
	return decoded, nil
}

func (m *merger) section(name string) object {
	if _, present := m.merged[name].(object); !present {
		m.merged[name] = object{}
	}
	return m.merged[name].(object)
}

func (m *merger) note(section, name, format string, args ...any) {
	finding := diag.Warningf(diag.BaseConflict, diag.Keys(section, name), format, args...)
	finding.Position = m.base.doc.Locate(finding.Path, diag.AtKey)
	m.notes = append(m.notes, publish.Note{File: m.base.doc.Chunk.File.Name, Finding: finding})
}

// addNamed adds entries that can be referred to. An entry that reads the same
// as the base's still differs if something it refers to is renamed, so the
// search for names repeats until nothing changes.
func (m *merger) addNamed(section string, entries object) {
	into := m.section(section)
	names := slices.Sorted(maps.Keys(entries))
	reference := func(name string) string { return "#/" + section + "/" + name }
	suffixes := map[string]int{}
	newName := func(name string) string {
		if suffixes[name] == 0 {
			return name
		}
		return fmt.Sprintf("%s_v%d", name, suffixes[name]+1)
	}
	for changed := true; changed; {
		changed = false
		for _, name := range names {
			if theirs := into[newName(name)]; theirs != nil && !equalIgnoringKinds(theirs, m.follow(entries[name])) {
				suffixes[name]++
				m.renamed[reference(name)] = reference(newName(name))
				changed = true
			}
		}
	}
	for _, name := range names {
		ours := m.follow(entries[name]).(object)
		if newName(name) != name {
			m.noteRenamed(section, name, newName(name), entries[name], ours)
		}
		if theirs, present := into[newName(name)].(object); !present {
			into[newName(name)] = ours
		} else if kinds := joinKinds(theirs, ours); len(kinds) > 0 {
			theirs[gvkExtension] = kinds
		}
	}
}

// noteRenamed also leaves a kind to the base if both claim it, since clients
// look definitions up by kind.
func (m *merger) noteRenamed(section, name, newName string, original any, ours object) {
	theirs, _ := m.section(section)[name].(object)
	cause := "the base has a different " + name
	result := ""
	if equalIgnoringKinds(theirs, original) {
		cause = name + " refers to a definition that is renamed"
	}
	if claimed, _ := theirs[gvkExtension].([]any); ours[gvkExtension] != nil && len(joinKinds(theirs, ours)) == len(claimed) {
		delete(ours, gvkExtension)
		result = ", and the base keeps the kind"
	}
	m.note(section, name, "%s, so the CRDs' one is renamed to %s%s", cause, newName, result)
}

// follow returns a copy of the value whose references use the new names.
func (m *merger) follow(value any) any {
	switch value := value.(type) {
	case object:
		followed := make(object, len(value))
		for key, child := range value {
			if target, isText := child.(string); isText && key == "$ref" && m.renamed[target] != "" {
				child = m.renamed[target]
			}
			followed[key] = m.follow(child)
		}
		return followed
	case []any:
		followed := make([]any, len(value))
		for i, item := range value {
			followed[i] = m.follow(item)
		}
		return followed
	}
	return value
}

// equalIgnoringKinds ignores the list of kinds, since a type such as
// DeleteOptions is a kind in whatever groups a server has.
func equalIgnoringKinds(a, b any) bool {
	without := func(value any) object {
		entry, _ := value.(object)
		entry = maps.Clone(entry)
		delete(entry, gvkExtension)
		return entry
	}
	return reflect.DeepEqual(without(a), without(b))
}

func joinKinds(theirs, ours object) []any {
	kinds, _ := theirs[gvkExtension].([]any)
	more, _ := ours[gvkExtension].([]any)
	for _, kind := range more {
		if !slices.ContainsFunc(kinds, func(known any) bool { return reflect.DeepEqual(known, kind) }) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
