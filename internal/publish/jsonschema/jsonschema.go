// Package jsonschema publishes draft-07 schemas for editors and kubeconform.
//
// The server validates an object after it has dropped nulls and set defaults,
// but these schemas see the file as it is written. So they describe what the
// server would make valid, and what they cannot say they leave unchecked.
//
// The parts are:
//
//   - the root object, embedded resources and metadata (resource.go)
//   - fields, items and nulls (translate.go)
//   - checks on a value (checks.go, format.go, pattern.go, junctor.go)
//   - the schema that is written (node.go)
//   - all.json, which covers every kind (bundle.go)
package jsonschema

import (
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/publish"
)

const (
	draft07    = "http://json-schema.org/draft-07/schema#"
	bundleFile = "all.json"
)

// Build returns a self-contained schema for each kind, and all.json.
func Build(kinds []publish.Kind) (publish.Output, error) {
	output := publish.Output{Files: map[string][]byte{}}
	all := newBundle()
	// Versions with the same schema share its place in the file, and so its notes.
	noted := map[string]bool{}
	for _, kind := range kinds {
		if kind.Group == bundleFile {
			finding := diag.Warningf(diag.DefinitionConflict, diag.Keys("spec", "group"),
				"%s %s is not published: its group's directory would take the place of the file %s", kind.APIVersion(), kind.Kind, bundleFile)
			output.Notes = append(output.Notes, publish.NoteOn(kind.Definition, finding))
			output.LeftOut++
			continue
		}
		var t translator
		root := t.root(kind)
		for _, loss := range t.losses {
			if key := kind.V1.Name + " " + kind.Schema.Finding(loss).Field; !noted[key] {
				noted[key] = true
				output.Notes = append(output.Notes, kind.Note(loss))
			}
		}
		document := *root
		document.Schema = draft07
		document.Definitions = map[string]*node{objectMetaName: objectMeta()}
		text, err := publish.JSON(document)
		if err != nil {
			return publish.Output{}, err
		}
		output.Files[kind.Group+"/"+strings.ToLower(kind.Kind)+"_"+kind.Name+".json"] = text
		all.add(kind, root)
	}
	var err error
	output.Files[bundleFile], err = all.encode()
	return output, err
}
