package gen

import (
	"bytes"
	"context"
	"encoding/json"
	"runtime"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/fix"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/lint"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// A verified CRD is a file with what the server would say to it.
type verified struct {
	File
	object   map[string]any // that the findings' paths lead into
	findings []diag.Finding
	repairs  []diag.Repair
}

func (g *generator) verifyAll(ctx context.Context, definitions []extv1.CustomResourceDefinition, header string) error {
	results := make([]verified, len(definitions))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range definitions {
		group.Go(func() (err error) {
			results[i], err = g.verify(ctx, &definitions[i], header)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, result := range results {
		g.Files = append(g.Files, result.File)
		g.Repairs = append(g.Repairs, result.repairs...)
		kind := runtimeschema.GroupKind{Group: definitions[i].Spec.Group, Kind: definitions[i].Spec.Names.Kind}
		for _, finding := range result.findings {
			if !finding.Folded {
				g.trace(kind, result.object, finding)
			}
		}
	}
	return nil
}

func (g *generator) verify(ctx context.Context, definition *extv1.CustomResourceDefinition, header string) (v verified, err error) {
	v.File, err = g.encode(definition, header)
	if err != nil {
		return v, err
	}
	// From JSON, which is far quicker to read than the YAML just written.
	text, err := json.Marshal(definition)
	if err != nil {
		return v, err
	}
	if err := v.check(text, source.JSON, release.Newest); err != nil {
		return v, err
	}
	if len(g.Target) == 0 || diag.FirstError(v.findings) != nil {
		return v, nil
	}
	repaired, err := fix.File(ctx, source.Bytes(v.Name, v.Content), fix.Options{Target: g.Target})
	if err != nil {
		return v, err
	}
	v.Content = repaired.Raw
	v.repairs = repaired.Repairs
	// Skip the header by its separator. Its length may have changed with the line breaks.
	start := bytes.LastIndex(repaired.Text, []byte("\n---\n")) + 1
	return v, v.check(repaired.Text[start:], source.YAML, g.Target...)
}

// check replaces the findings with those of the releases on the text.
func (v *verified) check(text []byte, format source.Format, releases ...release.Release) error {
	value, err := source.DecodeValue(text, format)
	if err != nil {
		return err
	}
	v.object = value.(map[string]any)
	v.findings = nil
	delete(v.object, "status")
	definition := &crd.Definition{Doc: source.FromObject(v.Name, v.object)}
	// Projects add the approval afterwards, and without it nothing else would be looked at.
	metadata := v.object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if apihelpers.IsProtectedCommunityGroup(definition.Group()) && annotations[extv1.KubeAPIApprovedAnnotation] == nil {
		if annotations == nil {
			annotations = map[string]any{}
		}
		annotations[extv1.KubeAPIApprovedAnnotation], metadata["annotations"] = "unapproved", annotations
		v.findings = append(v.findings, diag.Warningf(diag.CRDApproval, nil, "the group %s needs the annotation %s before a server takes this CRD", definition.Group(), extv1.KubeAPIApprovedAnnotation).
			WithRepair("add it afterwards, or with +kubebuilder:metadata:annotations"))
	}
	linter := lint.Linter{Definition: definition}
	for _, r := range releases {
		v.findings = append(v.findings, linter.Findings(r.Behavior())...)
	}
	return nil
}
