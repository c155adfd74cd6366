package resource

import (
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/explain"
)

func (a *attempt) validateMetadata() field.ErrorList {
	path := field.NewPath("metadata")
	var errs field.ErrorList
	if a.oldMeta == nil {
		errs = apivalidation.ValidateObjectMeta(a.meta, a.Version.Namespaced, apivalidation.NameIsDNSSubdomain, path)
	} else {
		errs = apivalidation.ValidateObjectMeta(a.meta, a.Version.Namespaced, isPathSegment, path)
		errs = append(errs, apivalidation.ValidateObjectMetaUpdate(a.meta, a.oldMeta, path)...)
	}
	explainer := explain.Metadata{Object: a.object, Behavior: a.behavior}
	seen := map[string]bool{}
	for _, err := range errs {
		repeated := seen[err.Error()] && a.oldMeta != nil // an update checks labels and annotations twice
		seen[err.Error()] = true
		finding := explainer.Explain(err)
		finding.Folded = a.meant[finding.Path.String()] && err.Type == field.ErrorTypeRequired ||
			err.Field == "metadata.name" && a.Doc.Name() == "" && a.meta.GenerateName != ""
		if !repeated {
			a.report(finding)
		}
	}
	return errs
}

// isPathSegment is all that an update asks of a name and of generateName.
func isPathSegment(name string, _ bool) []string { return content.IsPathSegmentPrefix(name) }
