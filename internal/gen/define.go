package gen

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/genall"
)

const toolAnnotation = "controller-gen.kubebuilder.io/version"

// startCRDs defines the kinds one after the other, and has each checked while the next is defined.
func (g *generator) startCRDs(ctx context.Context, step Step) (result, error) {
	header, err := readHeader(g.crdOptions)
	if err != nil {
		return nil, err
	}
	g.indexTypes()
	v := g.newVerifier(header, step.outputFor(""))
	kinds, isRead := g.kinds()
	if !isRead {
		return v.result, nil
	}
	g.checkNameMarkers(kinds)
	for _, kind := range kinds {
		if definition, complete := g.define(kind); complete {
			v.start(ctx, &definition, g.goTypesOf(kind))
		}
	}
	return v.result, nil
}

func readHeader(options crd.Generator) (string, error) {
	if versions := options.CRDVersions; len(versions) > 1 || len(versions) == 1 && versions[0] != "v1" {
		return "", errors.New("crdVersions can only be v1; for a v1beta1 CRD, use --kubernetes 1.15")
	}
	if options.HeaderFile == "" {
		return "", nil
	}
	header, err := os.ReadFile(options.HeaderFile)
	return strings.ReplaceAll(string(header), " YEAR", " "+options.Year), err
}

// kinds returns the kinds to define, with the schemas of all their types read. It reports false after a crash.
func (g *generator) kinds() (_ []schema.GroupKind, isRead bool) {
	meta := crd.FindMetav1(g.roots)
	if meta == nil {
		return nil, true
	}
	kinds := crd.FindKubeKinds(g.parser, meta)
	for _, kind := range kinds {
		for _, version := range g.versionsOf(kind) {
			if !g.readSchema(version) {
				return nil, false
			}
		}
	}
	if !g.Short {
		return kinds, true
	}
	// A struct that only ever appears inside a kind is an embedded object, not a kind.
	nested := map[crd.TypeIdent]bool{}
	for _, kind := range kinds {
		for _, version := range g.versionsOf(kind) {
			for ident := range g.below(version) {
				nested[ident] = nested[ident] || ident != version
			}
		}
	}
	return slices.DeleteFunc(kinds, func(kind schema.GroupKind) bool {
		return !slices.ContainsFunc(g.versionsOf(kind), func(v crd.TypeIdent) bool { return !nested[v] || g.isMarkedAsRoot(v) })
	}), true
}

func (g *generator) versionsOf(kind schema.GroupKind) (versions []crd.TypeIdent) {
	for pkg, groupVersion := range g.parser.GroupVersions {
		if ident := (crd.TypeIdent{Package: pkg, Name: kind.Kind}); groupVersion.Group == kind.Group && g.parser.Types[ident] != nil {
			versions = append(versions, ident)
		}
	}
	slices.SortFunc(versions, func(a, b crd.TypeIdent) int { return strings.Compare(a.Package.ID, b.Package.ID) })
	return versions
}

// define builds a kind's CRD. It is not complete if a type recurses without a limit.
func (g *generator) define(kind schema.GroupKind) (_ extv1.CustomResourceDefinition, complete bool) {
	complete = true
	for _, version := range g.versionsOf(kind) {
		complete = g.expand(version) && complete
	}
	if !complete {
		return extv1.CustomResourceDefinition{}, false
	}
	g.parser.NeedCRDFor(kind, g.crdOptions.MaxDescLen)
	definition, found := g.parser.CustomResourceDefinitions[kind]
	if !isSet(g.crdOptions.OmitToolVersion) {
		metav1.SetMetaDataAnnotation(&definition.ObjectMeta, toolAnnotation, ToolVersion)
	}
	crd.FixTopLevelMetadata(definition)
	for _, version := range definition.Spec.Versions {
		g.limitNames(g.typeOfVersion(kind, version.Name), version.Schema.OpenAPIV3Schema)
	}
	return definition, found
}

func (g *generator) typeOfVersion(kind schema.GroupKind, name string) crd.TypeIdent {
	versions := g.versionsOf(kind)
	index := slices.IndexFunc(versions, func(v crd.TypeIdent) bool { return g.parser.GroupVersions[v.Package].Version == name })
	return versions[max(index, 0)]
}

// encode writes the CRD with controller-gen's own writer, for the same bytes.
func (g *generator) encode(definition *extv1.CustomResourceDefinition, header string) (File, error) {
	var text capture
	err := genall.GenerationContext{OutputRule: &text}.WriteYAML("", header, []any{definition},
		genall.WithTransform(genall.TransformRemoveCreationTimestamp),
		genall.WithTransform(func(object map[string]any) error {
			delete(object, "status")
			if preserve := g.crdOptions.DeprecatedV1beta1CompatibilityPreserveUnknownFields; preserve != nil {
				object["spec"].(map[string]any)["preserveUnknownFields"] = *preserve
			}
			return nil
		}))
	if err != nil {
		return File{}, err
	}
	return File{Name: definition.Spec.Group + "_" + definition.Spec.Names.Plural + ".yaml", Content: text.files[0].Content}, nil
}
