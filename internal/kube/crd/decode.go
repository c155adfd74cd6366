package crd

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/kube/servererr"

	"github.com/crdsmith/crdsmith/internal/prose"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/conversion"
	kjson "sigs.k8s.io/json"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

var (
	v1Shape      = shape.Of(reflect.TypeFor[extv1.CustomResourceDefinition]())
	v1beta1Shape = shape.Of(reflect.TypeFor[extv1beta1.CustomResourceDefinition]())
	schemaShape  = shape.Of(reflect.TypeFor[extv1.JSONSchemaProps]())
)

// decoded is a CRD after the newest release's decoding, defaulting and conversion.
type decoded struct {
	crd    *internalCRD // nil if it cannot be decoded
	faults shape.Faults
	// late has one path of each key. Only an older release needs them all.
	late     []LateUse
	allLate  func() []LateUse
	tooLarge []diag.Finding
}

func (d *Definition) shape() shape.Type {
	if d.IsV1beta1() {
		return v1beta1Shape
	}
	return v1Shape
}

// decode is the same for all releases, so it runs once.
func (d *Definition) decode() *decoded {
	d.decodeOnce.Do(func() {
		d.decoded = decoded{faults: d.shape().CheckNamed(nameOf, d.Doc, nil, d.Doc.Object), tooLarge: write.CheckSize(d.Doc.Object)}
		d.decoded.late, d.decoded.allLate = lateKeys(d.Doc.Object, 1), sync.OnceValue(func() []LateUse { return LateKeys(d.Doc.Object) })
		faults := &d.decoded.faults
		for i := range faults.Undecodable {
			d.adviseOnType(&faults.Undecodable[i])
		}
		if len(faults.Undecodable) > 0 {
			return
		}
		var err error
		if d.IsV1beta1() {
			d.decoded.crd, err = toInternal(d.Doc.Object, extv1beta1.SetObjectDefaults_CustomResourceDefinition,
				extv1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition)
		} else {
			d.decoded.crd, err = d.shared().decoded.Decode(d.Doc.Object, v1ToInternal)
		}
		if err != nil {
			faults.Undecodable = []diag.Finding{diag.Errorf(diag.WrongType, nil, "the server cannot decode this CRD: %v", err)}
		}
	})
	return &d.decoded
}

func v1ToInternal(object map[string]any) (*internalCRD, error) {
	return toInternal(object, extv1.SetObjectDefaults_CustomResourceDefinition, extv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition)
}

func toInternal[External any](object map[string]any, setDefaults func(*External), convert func(*External, *internalCRD, conversion.Scope) error) (*internalCRD, error) {
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	var external External
	if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &external); err != nil {
		return nil, err
	}
	setDefaults(&external)
	var internal internalCRD
	if err := convert(&external, &internal, nil); err != nil {
		return nil, err
	}
	return &internal, nil
}

// keyFindings reports the keys that no release knows. It also returns the
// paths of the keys that the refused ones seem to stand for.
func (d *Definition) keyFindings(b *release.Behavior, faults *shape.Faults) (findings []diag.Finding, meant map[string]bool) {
	meant = map[string]bool{}
	for _, path := range slices.Concat(faults.Unknown, faults.Unnoticed) {
		finding, known := d.explainKey(path)
		finding.Server = servererr.UnknownFieldText(finding.Field)
		refuses := refusesUnknown(b, path)
		if !refuses && isUnnoticed(path) {
			finding.Severity, finding.Rule = diag.Warning, diag.DroppedField
			finding.Server = ""
			finding.Message += ", and below items or additionalProperties the server drops it without a word"
			findings = append(findings, finding)
			continue
		}
		findings = append(findings, d.Strictness.Apply([]diag.Finding{finding}, refuses)...)
		meant[known.String()] = known != nil && refuses && d.Strictness.IsStrict()
	}
	return findings, meant
}

// foreignKeywords are what people bring along from JSON Schema and v1beta1.
var foreignKeywords = map[string]string{
	"const":                        "write enum with the one value",
	"examples":                     "write example, with one value",
	"readOnly":                     "remove it; a CEL rule self == oldSelf makes a field immutable",
	"deprecated":                   "say it in the description",
	"$id":                          "remove it",
	"$defs":                        "write each definition out where it is used",
	"$comment":                     "use description, or a YAML comment",
	"if":                           "say it with a CEL rule under x-kubernetes-validations",
	"propertyNames":                "check the keys with a CEL rule, such as self.all(k, k.matches('...'))",
	"contains":                     "say it with a CEL rule, such as self.exists(x, ...)",
	"x-kubernetes-patch-strategy":  "use x-kubernetes-list-type",
	"x-kubernetes-patch-merge-key": "use x-kubernetes-list-type: map with x-kubernetes-list-map-keys",
}

var movedInV1 = map[string]string{
	"spec.validation":                          "spec.versions[*].schema",
	"spec.version":                             "spec.versions[*].name",
	"spec.subresources":                        "spec.versions[*].subresources",
	"spec.additionalPrinterColumns":            "spec.versions[*].additionalPrinterColumns",
	"spec.conversion.webhookClientConfig":      "spec.conversion.webhook.clientConfig",
	"spec.conversion.conversionReviewVersions": "spec.conversion.webhook.conversionReviewVersions",
}

func (d *Definition) explainKey(path diag.Path) (finding diag.Finding, meant diag.Path) {
	finding, meant = explain.Unknown(d.Doc, d.shape(), path)
	if home, moved := movedInV1[path.Dotted()]; moved && !d.IsV1beta1() {
		finding.Mistaken, finding.Replacement = false, ""
		return finding.WithRepair("that is v1beta1's layout; in v1 it belongs at %s", home), nil
	}
	place, inSchema := placeOf(path)
	if !inSchema || len(place.Rest) != 1 {
		return finding, meant
	}
	key := path.Last()
	finding.Message = "the schema of " + place.Subject + " has " + prose.Value(key) + ", which is not a keyword of CRD schemas"
	value, _ := path.In(d.Doc.Object)
	object, _ := value.(map[string]any)
	similar, misspelt := prose.Closest(key, schemaShape.Fields())
	finding.Mistaken, finding.Replacement = false, ""
	switch {
	case foreignKeywords[key] != "":
		finding.Repair = foreignKeywords[key]
	case object["type"] != nil && !misspelt:
		finding.Mistaken = true
		finding.Repair = "if it is a field, put it under properties"
	case misspelt && (!strings.HasPrefix(key, "x-") || strings.HasPrefix(similar, "x-")):
		finding.Mistaken = true
		_, isPresent := path.Parent().Key(similar).In(d.Doc.Object)
		if only, isOnly := prose.OnlyClosest(key, schemaShape.Fields()); isOnly && !isPresent {
			finding.Replacement = only
		}
		return finding.WithRepair("did you mean %q?", similar), path.Parent().Key(similar)
	default:
		finding.Repair = "remove it"
	}
	return finding, nil
}

// nameOf calls a keyword after the field whose schema has it, and anything else by its path.
func nameOf(path diag.Path) string {
	if place, inSchema := placeOf(path); inSchema {
		return nameIn(place)
	}
	return prose.Subject(path)
}

// adviseOnType recognises JSON Schema's newer spellings.
func (d *Definition) adviseOnType(f *diag.Finding) {
	place, inSchema := placeOf(f.Path)
	if !inSchema {
		return
	}
	value, _ := f.Path.In(d.Doc.Object)
	_, isList := value.([]any)
	_, isBoolean := value.(bool)
	switch keyword := place.Keyword(); {
	case len(place.Rest) != 1:
	case keyword == "type" && isList:
		f.Repair = "name one type; for null add nullable: true, and for integer or string use x-kubernetes-int-or-string: true"
	case keyword == "required" && isBoolean:
		f.Repair = "list the field's name under required in the schema of its parent"
	case slices.Contains([]string{"exclusiveMinimum", "exclusiveMaximum"}, keyword):
		f.Repair = "put the number in " + strings.ToLower(strings.TrimPrefix(keyword, "exclusive")) + ", and write " + keyword + ": true"
	}
}
