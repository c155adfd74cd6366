package resource

import (
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/pruner"
)

// readMetadata also returns the server's spelling of each unknown field.
func readMetadata(object map[string]any, malformed malformedPolicy) (*metav1.ObjectMeta, []string, error) {
	if meta := pruner.ReadMetadata(object); meta != nil {
		return meta, nil, nil
	}
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{
		DropMalformedFields: bool(malformed), ReturnUnknownFieldPaths: true,
	})
	if err != nil {
		return nil, nil, field.Invalid(field.NewPath("metadata"), nil, err.Error())
	}
	if meta == nil {
		meta = &metav1.ObjectMeta{}
	}
	return meta, unknown, nil
}

func setMetadata(object map[string]any, meta *metav1.ObjectMeta) {
	if written := pruner.WriteMetadata(meta); written != nil {
		object["metadata"] = written
		return
	}
	_ = objectmeta.SetObjectMeta(object, meta) // metadata that was decoded can be encoded
}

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
		isMisspelt := err.Type == field.ErrorTypeRequired && a.meant[finding.Path.String()]
		isGenerated := err.Field == "metadata.name" && a.Doc.Name() == "" && a.meta.GenerateName != ""
		finding.Folded = isMisspelt || isGenerated
		if !repeated {
			a.report(finding)
		}
	}
	return errs
}

// isPathSegment is all that an update asks of a name and of generateName.
func isPathSegment(name string, _ bool) []string { return content.IsPathSegmentPrefix(name) }
