package gen

import (
	"bytes"
	"context"
	"encoding/json"
	"go/token"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	tools "sigs.k8s.io/controller-tools/pkg/crd"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/fix"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/lint"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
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
		g.Files, g.Repairs = append(g.Files, result.File), append(g.Repairs, result.repairs...)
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
	if v.File, err = g.encode(definition, header); err != nil {
		return v, err
	}
	// From JSON, which is far quicker to read than the YAML just written.
	text, err := json.Marshal(definition)
	if err != nil {
		return v, err
	}
	if err := v.judge(text, true, release.Newest); err != nil || len(g.Target) == 0 || diag.FirstError(v.findings) != nil {
		return v, err
	}
	repaired, err := fix.File(ctx, source.Bytes(v.Name, v.Content), fix.Options{Target: g.Target})
	if err != nil {
		return v, err
	}
	v.Content, v.repairs = repaired.Raw, repaired.Repairs
	// The header's length is no guide, since Text may have other line ends.
	start := bytes.LastIndex(repaired.Text, []byte("\n---\n")) + 1
	return v, v.judge(repaired.Text[start:], false, g.Target...)
}

func (v *verified) judge(text []byte, isJSON bool, releases ...release.Release) error {
	value, err := source.DecodeValue(text, isJSON)
	if err != nil {
		return err
	}
	v.object, v.findings = value.(map[string]any), nil
	delete(v.object, "status")
	definition := &crd.Definition{Doc: source.FromObject(v.Name, v.object)}
	// Projects add the approval afterwards, and without it nothing else would be looked at.
	metadata := v.object["metadata"].(map[string]any)
	if annotations, _ := metadata["annotations"].(map[string]any); apihelpers.IsProtectedCommunityGroup(definition.Group()) && annotations[extv1.KubeAPIApprovedAnnotation] == nil {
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

// trace reports a finding on a CRD at the Go code that caused it.
func (g *generator) trace(kind runtimeschema.GroupKind, object map[string]any, finding diag.Finding) {
	finding.Related = slices.Clone(finding.Related)
	for i, related := range finding.Related {
		finding.Related[i].File, finding.Related[i].Position = g.position(g.origin(kind, object, related.Path))
	}
	g.report(g.origin(kind, object, finding.Path), finding)
}

// markerWords maps a key of a CRD to the words in the names of the markers that set it.
var markerWords = map[string][]string{
	schema.Validations: {"XValidation", "OneOf", "immutable"}, schema.ListType: {"listType"}, schema.ListMapKeys: {"listMapKey"},
	schema.MapType: {"mapType", "structType"}, schema.Embedded: {"EmbeddedResource"}, schema.IntOrString: {"IntOrString"},
	schema.PreserveUnknown: {"PreserveUnknownFields"}, "type": {":Type", "Schemaless"},
	"additionalPrinterColumns": {"printcolumn"}, "subresources": {"subresource"}, "selectableFields": {"selectablefield"},
	"names": {"kubebuilder:resource"}, "scope": {"kubebuilder:resource"}, "annotations": {"metadata"}, "labels": {"metadata"},
	"deprecationWarning": {"deprecatedversion"},
}

func (g *generator) origin(kind runtimeschema.GroupKind, object map[string]any, path diag.Path) token.Pos {
	version := diag.Keys("spec", "versions").Index(0)
	if len(path) >= len(version) && path[1].Key == "versions" {
		version = path[:len(version)]
	}
	root := g.typeOfVersion(kind, version.Key("name").Text(object))
	sites, rest := []site{{ident: root}}, path
	if i := slices.Index(path, diag.Step{Key: "openAPIV3Schema"}); i >= 0 {
		place := schema.Split(path[i+1:])
		sites, rest = g.sitesOf(root, place.Owner), place.Rest
	}
	// Of the markers that could have set the key, prefer one that spells the value.
	var words []string
	for _, step := range rest {
		if words = append(words, markerWords[step.Key]...); markerWords[step.Key] == nil && len(rest) < len(path) && step == rest[0] {
			words = append(words, step.Key)
		}
	}
	value := path.Text(object)
	for _, mention := range []string{strings.Trim(strconv.Quote(value), `"`), value, ""} {
		for _, candidates := range [][]string{words, {schemaName, overlayName, nameName, generateNameName}} {
			for _, at := range sites {
				if position, found := g.markerAt(at, func(text string) bool {
					name, _, _ := strings.Cut(strings.ToLower(text), "=")
					return strings.Contains(text, mention) && slices.ContainsFunc(candidates, func(word string) bool { return strings.Contains(name, strings.ToLower(word)) }) &&
						(mention != "" || at == sites[0] || len(words) > 0)
				}); found {
					return position
				}
			}
		}
	}
	position, _ := g.commentsAt(sites[0])
	return position
}

// sitesOf returns the field and types that make up the node at a schema path,
// and after them those on the way there that carry an overlay.
func (g *generator) sitesOf(root tools.TypeIdent, path diag.Path) []site {
	sites, overlays := []site{{ident: root}}, []site{}
	current, pkg := g.parser.Schemata[root], root.Package
	for len(path) > 0 {
		for _, at := range sites {
			if values := g.markersAt(at); values.Get(overlayName) != nil || values.Get(overlayTypeName) != nil || values.Get(nameName) != nil || values.Get(generateNameName) != nil {
				overlays = append(overlays, at)
			}
		}
		if path[0].Key == schema.Properties {
			field, s, found := g.findField(sites[len(sites)-1].ident, path[1].Key)
			if !found || sites[len(sites)-1].field != nil {
				break
			}
			sites, current, pkg, path = []site{field}, s, field.ident.Package, path[2:]
		} else if inner := element(&current); inner != nil {
			current, path = *inner, path[1:]
		} else {
			break
		}
		for ident, found := g.referent(&current, pkg); found && len(sites) < 16; ident, found = g.referent(&current, pkg) {
			if g.parser.Types[ident] != nil {
				sites = append(sites, site{ident: ident})
			}
			current, pkg = g.parser.Schemata[ident], ident.Package
		}
	}
	return append(sites, overlays...)
}

// findField looks for a JSON field in a struct and in those that it inlines.
func (g *generator) findField(owner tools.TypeIdent, name string, inlinedBy ...tools.TypeIdent) (site, props, bool) {
	inlinedBy = append(slices.Clip(inlinedBy), owner)
	for _, m := range g.membersOf(owner) {
		s, found := m.in(new(g.parser.Schemata[owner]))
		if found && m.name == name {
			return site{owner, m.FieldInfo}, s, true
		}
		if inlined, isType := g.referent(&s, owner.Package); isType && m.inline >= 0 && !slices.Contains(inlinedBy, inlined) {
			if at, s, found := g.findField(inlined, name, inlinedBy...); found {
				return at, s, true
			}
		}
	}
	return site{}, props{}, false
}
