package crd

import (
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath/validator"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// ValidatorOn returns the release's validator for a part of a schema. Like b, it is for one goroutine.
func ValidatorOn(b *release.Behavior, s *schema.Props) *validator.Node {
	return validator.Compile(s, func(s *spec.Schema) error { return adapt(b, s) }, formatsOf(b))
}

// statusOf returns the schema of the status, or nil.
func statusOf(root *schema.Props) *schema.Props {
	if root == nil {
		return nil
	}
	if status, declared := root.Properties["status"]; declared {
		return &status
	}
	return nil
}
