// Package openapi builds the OpenAPI v2 and v3 documents that the API server
// serves for CRDs. Upstream builds each version's part. Joining the parts is
// done here, because upstream resolves clashes silently and by order.
//
// The parts are:
//
//   - one version's part of a document (document.go)
//   - the files of the formats openapi-v2 and openapi-v3 (build.go)
//   - merging into an existing v2 document (base.go)
//   - what v2 cannot say (losses.go)
package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"unicode/utf8"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

const gvkExtension = "x-kubernetes-group-version-kind"

// Section maps names to encoded parts of a document.
type Section = map[string]json.RawMessage

// A Part is what some served versions add to a document.
type Part struct {
	Paths, Schemas, Parameters Section
}

// NewPart returns an empty part.
func NewPart() *Part { return &Part{Section{}, Section{}, Section{}} }

// Add takes in another part. Of two entries with one name, the later stays.
func (p *Part) Add(other *Part) {
	maps.Copy(p.Paths, other.Paths)
	maps.Copy(p.Schemas, other.Schemas)
	maps.Copy(p.Parameters, other.Parameters)
}

type info struct {
	Title   string `json:"title"`
	Version string `json:"version"`
}

// The API server calls every CRD's document this.
var crdInfo = info{"Kubernetes CRD Swagger", "v0.1.0"}

// A V2Document is a whole OpenAPI v2 document.
type V2Document struct {
	Swagger     string  `json:"swagger"`
	Info        info    `json:"info"`
	Paths       Section `json:"paths"`
	Definitions Section `json:"definitions"`
	Parameters  Section `json:"parameters"`
}

// V2 returns the document of a part that PartV2 built.
func (p *Part) V2() V2Document { return V2Document{"2.0", crdInfo, p.Paths, p.Schemas, p.Parameters} }

// A V3Document is a whole OpenAPI v3 document.
type V3Document struct {
	OpenAPI    string  `json:"openapi"`
	Info       info    `json:"info"`
	Paths      Section `json:"paths"`
	Components struct {
		Schemas Section `json:"schemas"`
	} `json:"components"`
}

// V3 returns the document of a part that PartV3 built.
func (p *Part) V3() V3Document {
	document := V3Document{OpenAPI: "3.0.0", Info: crdInfo, Paths: p.Paths}
	document.Components.Schemas = p.Schemas
	return document
}

// PartV2 builds one version of a CRD for OpenAPI v2.
func PartV2(crd *extv1.CustomResourceDefinition, version string) (_ *Part, err error) {
	defer recoverAsError(&err)
	if err := checkName(crd, version); err != nil {
		return nil, err
	}
	built, err := builder.BuildOpenAPIV2(crd, version, builder.Options{V2: true, IncludeSelectableFields: true})
	if err != nil {
		return nil, err
	}
	return FromV2(built)
}

// FromV2 turns what upstream's builder made into a part.
func FromV2(built *spec.Swagger) (*Part, error) {
	built.Definitions = handler.PruneDefaults(built.Definitions)
	for name, definition := range built.Definitions {
		built.Definitions[name] = normalize(name, definition)
	}
	return encodePart(built.Paths.Paths, built.Definitions, built.Parameters)
}

// PartV3 builds one version of a CRD for OpenAPI v3.
func PartV3(crd *extv1.CustomResourceDefinition, version string) (_ *Part, err error) {
	defer recoverAsError(&err)
	if err := checkName(crd, version); err != nil {
		return nil, err
	}
	built, err := builder.BuildOpenAPIV3(crd, version, builder.Options{IncludeSelectableFields: true})
	if err != nil {
		return nil, err
	}
	return FromV3(built)
}

// FromV3 turns what upstream's builder made into a part.
func FromV3(built *spec3.OpenAPI) (*Part, error) {
	for name, definition := range built.Components.Schemas {
		built.Components.Schemas[name] = new(normalize(name, *definition))
	}
	return encodePart(built.Paths.Paths, built.Components.Schemas, map[string]spec.Parameter{})
}

// recoverAsError keeps a panic of upstream's builder on one CRD from ending the process.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the OpenAPI builder crashed: %v", cause)
	}
}

// sharedKinds are the kinds among the definitions that all CRDs refer to.
// Upstream takes theirs from a process-wide registry, whose content depends on
// what else is linked and on what has run before.
var sharedKinds = map[string]metav1.GroupVersionKind{
	"io.k8s.apimachinery.pkg.apis.meta.v1.DeleteOptions": {Version: "v1", Kind: "DeleteOptions"},
	"io.k8s.apimachinery.pkg.apis.meta.v1.Status":        {Version: "v1", Kind: "Status"},
	"io.k8s.api.autoscaling.v1.Scale":                    {Group: "autoscaling", Version: "v1", Kind: "Scale"},
}

// normalize makes a definition the same in every process, and valid for clients.
func normalize(name string, definition spec.Schema) spec.Schema {
	if kind, shared := sharedKinds[name]; shared {
		definition.Extensions = maps.Clone(definition.Extensions)
		definition.AddExtension(gvkExtension, []metav1.GroupVersionKind{kind})
	} else if definition.Extensions[gvkExtension] != nil {
		dropLinklessDocs(&definition)
	}
	return definition
}

// dropLinklessDocs removes each externalDocs without a URL. A CRD may have
// one, but it makes the whole document invalid for every client.
func dropLinklessDocs(s *spec.Schema) {
	if s == nil {
		return
	}
	if s.ExternalDocs != nil && s.ExternalDocs.URL == "" {
		s.ExternalDocs = nil
	}
	for name, property := range s.Properties {
		dropLinklessDocs(&property)
		s.Properties[name] = property
	}
	if s.Items != nil {
		dropLinklessDocs(s.Items.Schema)
	}
	if s.AdditionalProperties != nil {
		dropLinklessDocs(s.AdditionalProperties.Schema)
	}
}

func encodePart[Path, Schema any](paths map[string]Path, schemas map[string]Schema, parameters map[string]spec.Parameter) (*Part, error) {
	part := NewPart()
	return part, errors.Join(encodeInto(part.Paths, paths), encodeInto(part.Schemas, schemas), encodeInto(part.Parameters, parameters))
}

func encodeInto[T any](section Section, values map[string]T) error {
	for name, value := range values {
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		section[name] = escapeControls(text)
	}
	return nil
}

// escapeControls escapes what JSON allows raw and YAML does not. gnostic, and
// so kubectl and Terraform, read these documents with a YAML parser.
func escapeControls(text []byte) []byte {
	isControl := func(r rune) bool { return r >= 0x7f && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff }
	if !bytes.ContainsFunc(text, isControl) {
		return text
	}
	var escaped []byte
	for _, r := range string(text) {
		if isControl(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
