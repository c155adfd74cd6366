// Package decoder stands in for upstream's decoding of the schemas in a v1 CRD.
// Upstream needs JSON text, and parses a schema once more for each list or map
// above it. This package converts the values that are already decoded.
package decoder

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// Upstream decodes, defaults and converts a v1 CRD.
type Upstream func(object map[string]any) (*apiextensions.CustomResourceDefinition, error)

// A Memo keeps the conversion of fields that schemas share. The zero value is ready.
type Memo struct {
	// A nil map stands for fields that were declined.
	fields fastpath.ByMap[any, map[string]schema.Props]
}

// Decode gives what upstream gives. Upstream still decodes all but the
// schemas, in whose place it sees placeholders.
func (m *Memo) Decode(object map[string]any, upstream Upstream) (*apiextensions.CustomResourceDefinition, error) {
	spec, _ := object["spec"].(map[string]any)
	versions, _ := spec["versions"].([]any)
	if len(versions) == 0 || !fastpath.Decoder.IsOn() {
		return upstream(object)
	}
	reader := schemaReader{memo: m}
	roots := make([]*schema.Props, len(versions))
	versions = slices.Clone(versions)
	for i := range versions {
		version, _ := versions[i].(map[string]any)
		holder, _ := version["schema"].(map[string]any)
		roots[i] = reader.node(holder["openAPIV3Schema"])
		if reader.declined {
			return upstream(object)
		}
		// Upstream moves a schema to the top of spec if all versions have it, so
		// placeholders must be equal where the schemas are.
		isLikeFirst := i == 0 || reflect.DeepEqual(roots[i], roots[0]) || equality.Semantic.DeepEqual(roots[i], roots[0])
		placeholder := map[string]any{"id": strconv.FormatBool(isLikeFirst)}
		versions[i] = with(version, "schema", map[string]any{"openAPIV3Schema": placeholder})
	}
	crd, err := upstream(with(object, "spec", with(spec, "versions", versions)))
	if err != nil {
		return nil, err
	}
	if crd.Spec.Validation != nil {
		crd.Spec.Validation.OpenAPIV3Schema = roots[0]
		return crd, nil
	}
	for i, version := range crd.Spec.Versions {
		version.Schema.OpenAPIV3Schema = roots[i]
	}
	return crd, nil
}

// with returns a copy of the object in which the key has the value.
func with(object map[string]any, key string, value any) map[string]any {
	object = maps.Clone(object)
	object[key] = value
	return object
}
