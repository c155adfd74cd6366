package gen

import (
	"bytes"
	"context"
	"encoding/json"
	"go/types"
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
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/mistakes"
)

// A verifier checks CRDs in the background.
type verifier struct {
	*generator
	header  string
	output  Output
	group   errgroup.Group
	slots   chan struct{}
	results []*verified
}

// A verified CRD is a file with what the server would say to it.
type verified struct {
	File
	kind runtimeschema.GroupKind
	judged
	// mistakes and repairs are on the CRD before it is repaired for the target.
	original map[string]any
	mistakes []diag.Finding
	repairs  []placedRepair
}

// A judged CRD has the findings of some releases.
type judged struct {
	definition *crd.Definition
	object     map[string]any // that the findings' paths lead into
	findings   []diag.Finding
}

func (g *generator) newVerifier(header string, output Output) *verifier {
	return &verifier{generator: g, header: header, output: output, slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// start takes a CRD, and the Go type of each of its versions.
func (v *verifier) start(ctx context.Context, definition *extv1.CustomResourceDefinition, goTypes map[string]types.Type) {
	result := &verified{kind: runtimeschema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}}
	v.results = append(v.results, result)
	v.group.Go(func() (err error) {
		v.slots <- struct{}{}
		defer func() { <-v.slots }()
		if crash := crashOf(func() { err = v.verify(ctx, result, definition, goTypes) }); crash != nil {
			result.findings = []diag.Finding{diag.Errorf(diag.InternalError, nil, "the check of this kind crashed: %v", crash)}
		}
		return err
	})
}

func (v *verifier) result() (files []File, _ error) {
	err := v.group.Wait()
	// The schema of a type that could not be read is a placeholder, and its findings would be false.
	if v.hasLoadErrors() {
		return nil, nil
	}
	for _, result := range v.results {
		result.Output = v.output
		files = append(files, result.File)
		for _, finding := range result.findings {
			if !finding.Folded {
				v.trace(result.kind, result.object, finding)
			}
		}
		v.traceMistakes(result.kind, result.original, result.mistakes)
		v.traceRepairs(result.kind, result.original, result.repairs)
	}
	return files, err
}

func (v *verifier) verify(ctx context.Context, result *verified, definition *extv1.CustomResourceDefinition, goTypes map[string]types.Type) (err error) {
	result.File, err = v.encode(definition, v.header)
	if err != nil {
		return err
	}
	// From JSON, which is far quicker to read than the YAML just written.
	text, err := json.Marshal(definition)
	if err != nil {
		return err
	}
	if err := result.check(text, source.JSON, release.Newest); err != nil || diag.FirstError(result.findings) != nil {
		return err
	}
	result.original = result.object
	result.mistakes = mistakes.Find(ctx, release.Newest, result.definition)
	for _, version := range mistakes.Versions(release.Newest, result.definition) {
		for _, finding := range checkGoTypes(goTypes[version.Name], encode.Of(version), v.own) {
			result.mistakes = append(result.mistakes, version.Schema.Finding(finding))
		}
	}
	if len(v.Target) == 0 {
		return nil
	}
	repaired, err := fix.File(ctx, source.Bytes(result.Name, result.Content), fix.Options{Target: v.Target})
	if err != nil {
		return err
	}
	result.repairs = placeRepairs(result.Content, repaired.Repairs)
	result.Content = repaired.Raw
	// Skip the header by its separator. Its length may have changed with the line breaks.
	start := bytes.LastIndex(repaired.Text, []byte("\n---\n")) + 1
	return result.check(repaired.Text[start:], source.YAML, v.Target...)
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
	v.definition = definition
	linter := lint.Linter{Definition: definition}
	for _, r := range releases {
		v.findings = append(v.findings, linter.Findings(r.Behavior())...)
	}
	return nil
}
