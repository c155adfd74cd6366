package publish

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

type candidate struct {
	definition *crd.Definition
	v1         *extv1.CustomResourceDefinition
}

func (c candidate) content() []byte {
	text, _ := json.Marshal(c.v1.Spec) // it was decoded from JSON
	return text
}

// Kinds returns the served versions of the CRDs that the newest release
// accepts, by group, kind and version. Of two CRDs that would have the same
// name in some format, one is left out with a note. Their content decides
// which, so that neither the order nor the names of files matter.
func Kinds(definitions []*crd.Definition) (kinds []Kind, leftOut []Note, err error) {
	var candidates []candidate
	for _, definition := range definitions {
		if judgement := definition.Judge(release.Newest.Behavior()); judgement.CRD != nil {
			v1, err := judgement.V1()
			if err != nil {
				return nil, nil, err
			}
			candidates = append(candidates, candidate{definition, v1})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		if order := strings.Compare(a.v1.Name, b.v1.Name); order != 0 {
			return order
		}
		return bytes.Compare(a.content(), b.content())
	})
	owners := map[string]candidate{}
	for _, c := range candidates {
		if owner, what, path := c.claim(owners); owner != nil {
			if !bytes.Equal(c.content(), owner.content()) {
				leftOut = append(leftOut, conflictNote(c, *owner, what, path))
			}
			continue
		}
		for _, version := range c.v1.Spec.Versions {
			if version.Served {
				kinds = append(kinds, Kind{c.definition.Version(release.Newest.Behavior(), version.Name), c.v1.Spec.Group, c.v1.Spec.Names.Kind, c.v1})
			}
		}
	}
	slices.SortFunc(kinds, func(a, b Kind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return kinds, leftOut, nil
}

// claim records the candidate as the owner of its names. If one is taken, it
// records none and returns that name's owner.
func (c candidate) claim(owners map[string]candidate) (owner *candidate, what string, path diag.Path) {
	names := c.v1.Spec.Names
	group := c.v1.Spec.Group
	claims := []struct {
		key, what string
		path      diag.Path
	}{
		{c.v1.Name, "the name " + c.v1.Name, diag.Keys("metadata", "name")},
		// In lower case, because file names are.
		{group + "/" + strings.ToLower(names.Kind), "the definition name " + names.Kind + ", in this or another case", diag.Keys("spec", "names", "kind")},
		{group + "/" + strings.ToLower(names.ListKind), "the definition name " + names.ListKind, diag.Keys("spec", "names", "listKind")},
	}
	for _, claim := range claims {
		if owner, taken := owners[claim.key]; taken {
			return &owner, claim.what, claim.path
		}
	}
	for _, claim := range claims {
		owners[claim.key] = c
	}
	return nil, "", nil
}

func conflictNote(omitted, published candidate, what string, path diag.Path) Note {
	finding := diag.Warningf(diag.DefinitionConflict, path, "%s is not published, because a different CRD also has %s", omitted.v1.Name, what).
		WithRepair("remove or rename one of the two")
	finding.Related = []diag.Related{published.definition.Doc.Relate(diag.Keys("metadata", "name"), diag.AtValue, "this one is published")}
	return NoteOn(omitted.definition, finding)
}
