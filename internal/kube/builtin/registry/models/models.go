// Package models has the OpenAPI schemas of built-in kinds, with their descriptions.
package models

import (
	"reflect"
	"sync"

	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kubernetes/pkg/generated/openapi"
)

var definitions = sync.OnceValue(func() map[string]common.OpenAPIDefinition {
	return openapi.GetOpenAPIDefinitions(spec.MustCreateRef)
})

// NameOf returns the name of a Go type's model, such as io.k8s.api.apps.v1.Deployment, or "".
func NameOf(goType reflect.Type) string {
	if namer, hasName := reflect.New(goType).Interface().(util.OpenAPIModelNamer); hasName {
		return namer.OpenAPIModelName()
	}
	return ""
}

// Named returns a model, or nil. A reference in it is the name of another.
func Named(name string) *spec.Schema {
	definition, isKnown := definitions()[name]
	if !isKnown {
		return nil
	}
	return &definition.Schema
}
