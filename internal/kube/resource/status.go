package resource

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

const statusKey = "status"

var statusPath = diag.Keys(statusKey)

// writesStatus reports whether a write to the status subresource follows: one
// that sets the document's status, or removes the old object's.
func (a *attempt) writesStatus() bool {
	if !a.WithStatus || a.Version.Subresources.Status == nil {
		return false
	}
	return a.Doc.Object[statusKey] != nil || a.Old != nil && a.Old.Object[statusKey] != nil
}

// writeStatus updates the object as it is stored. The server takes
// only the status from such a request, and does not look at embedded resources.
func (a *attempt) writeStatus(ctx context.Context) {
	a.old = a.object
	a.useSentStatus()

	var unchanged *common.CorrelatedObject
	if a.behavior.Has(release.StatusRatcheting) {
		unchanged = common.NewCorrelatedObject(a.object, a.old, &model.Structural{Structural: a.Version.Structural()})
	}
	validateSchema := a.validateSchema
	if a.behavior.Has(release.StatusSchema) {
		validateSchema = a.validateStatusSchema
	}
	errs := slices.Concat(validateSchema(unchanged), a.validateScaleStatus())
	if a.mayRepeat && a.behavior.Has(release.StatusListTypes) {
		errs = append(errs, a.validateListTypes()...)
	}
	a.validateRules(ctx, unchanged, errs)
}

// previewStatus finds the faults of the status that do not depend on the
// stored object, so that a run whose first write fails still shows them.
func (a *attempt) previewStatus() {
	if a.Old == nil {
		a.useSentStatus()
		a.validateStatusSchema(nil)
		a.validateScaleStatus()
	}
}

func (a *attempt) useSentStatus() {
	a.object = maps.Clone(a.object)
	delete(a.object, statusKey)
	if a.sentStatus != nil {
		a.object[statusKey] = a.sentStatus
	}
}

func (a *attempt) validateStatusSchema(unchanged *common.CorrelatedObject) field.ErrorList {
	if a.sentStatus == nil {
		return nil
	}
	faults := a.Version.StatusValidator.Validate(a.sentStatus, unchanged.Key(statusKey))
	for i := range faults {
		faults[i].Path = statusPath.Join(faults[i].Path)
	}
	var prefix *field.Path
	if a.behavior.Has(release.StatusErrorPaths) || !a.behavior.Has(release.StatusSchema) {
		prefix = field.NewPath(statusKey)
	}
	return a.reportSchemaFaults(prefix, faults)
}

// withoutRepeats drops the warnings that both writes gave.
func withoutRepeats(findings []diag.Finding) []diag.Finding {
	seen := map[string]bool{}
	return slices.DeleteFunc(findings, func(f diag.Finding) bool {
		isRepeat := f.Severity == diag.Warning && seen[f.Sentence()]
		seen[f.Sentence()] = true
		return isRepeat
	})
}
