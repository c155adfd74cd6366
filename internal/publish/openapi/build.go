package openapi

import (
	"errors"
	"maps"
	"regexp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/publish"
)

// V2 is the format openapi-v2.
type V2 struct {
	Base   *Base // to merge into, or nil
	Losses bool  // note what v2 cannot say
}

// Build writes swagger.json.
func (f V2) Build(kinds []publish.Kind) (publish.Output, error) {
	whole := NewPart()
	output := buildParts(kinds, PartV2, func(_ publish.Kind, part *Part) { whole.Add(part) })
	if f.Losses {
		output.Notes = append(output.Notes, losses(kinds)...)
	}
	var err error
	if f.Base == nil {
		output.Files["swagger.json"], err = publish.JSON(whole.V2())
		return output, err
	}
	merged, notes, err := f.Base.merge(whole)
	if err != nil {
		return output, err
	}
	output.Notes = append(output.Notes, notes...)
	text, err := publish.JSON(merged)
	output.Files["swagger.json"] = escapeControls(text)
	return output, err
}

// V3 is the format openapi-v3: a document for each group and version.
func V3(kinds []publish.Kind) (publish.Output, error) {
	wholes := map[string]*Part{}
	output := buildParts(kinds, PartV3, func(kind publish.Kind, part *Part) {
		if wholes[kind.APIVersion()] == nil {
			wholes[kind.APIVersion()] = NewPart()
		}
		wholes[kind.APIVersion()].Add(part)
	})
	for apiVersion, whole := range wholes {
		var err error
		output.Files["apis/"+apiVersion+".json"], err = publish.JSON(whole.V3())
		if err != nil {
			return output, err
		}
	}
	return output, nil
}

// buildParts builds the kinds in parallel, and hands over their parts in order.
func buildParts(kinds []publish.Kind, build func(*extv1.CustomResourceDefinition, string) (*Part, error), use func(publish.Kind, *Part)) publish.Output {
	parts := make([]*Part, len(kinds))
	failures := make([]error, len(kinds))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, kind := range kinds {
		group.Go(func() error {
			parts[i], failures[i] = build(kind.V1, kind.Name)
			return nil
		})
	}
	_ = group.Wait() // failures are kept for each kind

	output := publish.Output{Files: map[string][]byte{}}
	operations := operationOwners{}
	for i, kind := range kinds {
		if failures[i] == nil {
			use(kind, parts[i])
			output.Notes = append(output.Notes, operations.claim(kind, parts[i])...)
			continue
		}
		rule := diag.InternalError
		if errors.Is(failures[i], errSharedName) {
			rule = diag.DefinitionConflict
		}
		finding := diag.Warningf(rule, diag.Keys("spec", "names", "kind"), "%s %s is not published: %v", kind.APIVersion(), kind.Kind, failures[i])
		output.Notes = append(output.Notes, publish.NoteOn(kind.Definition, finding))
		output.LeftOut++
	}
	return output
}

// operationOwners maps each operationId to the kind that has it.
type operationOwners map[string]publish.Kind

var operationID = regexp.MustCompile(`"operationId":"(\w+)"`)

// claim warns if the part repeats an operationId. The server's names do, for
// groups such as a-b.io and a.b.io, or for kinds such as Job and JobStatus.
func (o operationOwners) claim(kind publish.Kind, part *Part) (notes []publish.Note) {
	for _, path := range slices.Sorted(maps.Keys(part.Paths)) {
		for _, match := range operationID.FindAllSubmatch(part.Paths[path], -1) {
			id := string(match[1])
			if owner, taken := o[id]; taken && notes == nil {
				notes = append(notes, publish.NoteOn(kind.Definition, diag.Warningf(diag.DefinitionConflict, diag.Keys("spec", "names", "kind"),
					"%s %s and %s %s share the operationId %s, as they do on a server, and client generators may refuse that",
					kind.APIVersion(), kind.Kind, owner.APIVersion(), owner.Kind, id)))
			}
			o[id] = kind
		}
	}
	return notes
}

var errSharedName = errors.New("its definition's name belongs to the types of Kubernetes that every CRD refers to")

// checkName refuses the groups whose reversed name is a package of shared types.
func checkName(crd *extv1.CustomResourceDefinition, version string) error {
	if version == "v1" && (crd.Spec.Group == "meta.apis.pkg.apimachinery.k8s.io" || crd.Spec.Group == "autoscaling.api.k8s.io") {
		return errSharedName
	}
	return nil
}
