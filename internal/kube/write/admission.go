package write

import (
	"context"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// Admission applies the policies of a cluster. It is an interface so that a
// program which needs none links none of their code.
type Admission interface {
	// Mutate comes after defaulting. It returns nil if it changes nothing.
	Mutate(context.Context, *release.Behavior, Subject) (map[string]any, []diag.Finding)
	// Validate comes after the kind's own validation has passed.
	Validate(context.Context, *release.Behavior, Subject) []diag.Finding
}

// A Subject is an object under admission.
type Subject struct {
	Doc        *source.Document
	Kind       schema.GroupVersionKind
	Resource   string
	Namespaced bool
	// Subresource is empty for a write of the whole object.
	Subresource string
	// Object and Old have their defaults. Old is nil in a create.
	Object, Old map[string]any
	// MadeUp lists where Object has a value that only a cluster can choose.
	MadeUp []diag.Path

	// Versions lists all that serve the kind, since a policy may ask for another one.
	Versions []string
	// Convert returns an object of the kind in a version, with its defaults.
	Convert func(object map[string]any, version string) (map[string]any, error)
	// CRD is nil for a built-in kind.
	CRD func() (*extv1.CustomResourceDefinition, error)

	// Observe, if set, learns how each validation of a policy ended.
	Observe func(Validation)
}

// A Validation is one evaluation of an entry in a policy's spec.validations.
type Validation struct {
	Policy *source.Document
	Index  int
	Held   bool
}

// Holdings are the Namespaces, policies, bindings and parameters that a cluster may hold.
type Holdings struct {
	// Given are in the cluster for certain, and Inputs are deployed with what is checked.
	Given, Inputs []*source.Document
	// HasUnknown reports whether a value of one of them is not known.
	HasUnknown func(*source.Document) bool
	// Store returns one of them as the release keeps it, or nil if it refuses it.
	Store func(*release.Behavior, *source.Document) map[string]any
}
