package resource

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

var managedFieldsPath = diag.Keys("metadata", "managedFields")

// validateManagedFields validates the entries that the server's field manager
// keeps. It ignores the whole list if one entry does not decode, and drops an
// entry that is left without fields.
func (a *attempt) validateManagedFields() field.ErrorList {
	entries := a.sentManagers
	hasFault := len(entries) > 0 && len(metavalidation.ValidateManagedFields(entries, nil)) > 0
	if !hasFault || managedfields.ValidateManagedFields(entries) != nil {
		return nil
	}
	var kept []int
	for i, entry := range entries {
		if a.keepsFields(entry) {
			kept = append(kept, i)
		}
	}
	// The server's errors count the entries in its own order.
	slices.SortStableFunc(kept, func(i, j int) int { return compareManagers(entries[i], entries[j]) })
	var errs field.ErrorList
	for rank, i := range kept {
		for _, err := range metavalidation.ValidateManagedFields(entries[i:i+1], nil) {
			key := diag.Resolve(nil, err.Field, nil).Last()
			err.Field = managedFieldsPath.Index(rank).Key(key).Dotted()
			if !a.behavior.Has(release.ManagerErrorPaths) {
				err.Field = "metadata.fieldManager"
			}
			finding := explain.FromServer(a.behavior, diag.Metadata, managedFieldsPath.Index(i).Key(key), err)
			a.report(finding.WithRepair("remove metadata.managedFields, which the server maintains"))
			errs = append(errs, err)
		}
	}
	return errs
}

func compareManagers(a, b metav1.ManagedFieldsEntry) int {
	seconds := func(entry metav1.ManagedFieldsEntry) int64 {
		if entry.Time == nil {
			return 0
		}
		return entry.Time.Unix()
	}
	return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(seconds(a), seconds(b)), cmp.Compare(a.Manager, b.Manager))
}

// keepsFields reports whether an entry owns a field that the request leaves
// as it is. The sender takes over the others.
func (a *attempt) keepsFields(entry metav1.ManagedFieldsEntry) bool {
	spec := &a.Version.CRD.Spec
	hasVersion := slices.ContainsFunc(spec.Versions, func(v apiextensions.CustomResourceDefinitionVersion) bool {
		return spec.Group+"/"+v.Name == entry.APIVersion
	})
	var owned fieldpath.Set
	if !hasVersion || entry.FieldsV1 == nil || owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
		return false
	}
	for path := range owned.All() {
		if reflect.DeepEqual(valueAt(a.object, path), valueAt(a.old, path)) {
			return true
		}
	}
	return false
}

// valueAt returns the value at a managed field's path, or nil.
func valueAt(current any, path fieldpath.Path) any {
	for _, step := range path {
		if step.FieldName != nil {
			object, _ := current.(map[string]any)
			current = object[*step.FieldName]
			continue
		}
		items, _ := current.([]any)
		current = nil
		for i, item := range items {
			if selects(step, i, item) {
				current = item
				break
			}
		}
	}
	return current
}

func selects(step fieldpath.PathElement, index int, item any) bool {
	switch {
	case step.Key != nil:
		object, _ := item.(map[string]any)
		return !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
			return !value.Equals(key.Value, value.NewValueInterface(object[key.Name]))
		})
	case step.Value != nil:
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	return step.Index != nil && *step.Index == index
}
