package resource

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/kube/write"
)

func (a *attempt) subject() write.Subject {
	spec, judgement := &a.Version.CRD.Spec, a.Version.Definition.Judge(a.behavior)
	var subresource string
	if a.StatusOnly {
		subresource = statusKey
	}
	return write.Subject{
		Subresource: subresource,
		Doc:         a.Doc, Kind: schema.FromAPIVersionAndKind(a.Doc.APIVersion(), a.Doc.Kind()), Resource: spec.Names.Plural, Namespaced: a.Version.Namespaced,
		Object: a.object, Old: a.old, Versions: judgement.ServedVersions(), Convert: a.convert, CRD: judgement.V1,
	}
}

func (a *attempt) convert(object map[string]any, name string) (map[string]any, error) {
	apiVersion := a.Version.CRD.Spec.Group + "/" + name
	if _, hasWebhook := a.storage(); hasWebhook && object["apiVersion"] != apiVersion {
		return nil, errors.New("crdsmith calls no conversion webhook")
	}
	version := a.Version.Definition.Version(a.behavior, name)
	object = runtime.DeepCopyJSON(object)
	object["apiVersion"] = apiVersion
	_, _, err := normalize(version, object, refuseMalformed)
	applyDefaults(version, object)
	return object, err
}

// mutate reports whether the request goes on.
func (a *attempt) mutate(ctx context.Context) bool {
	if a.Admission == nil {
		return true
	}
	a.meta.Namespace = write.Namespace(a.meta.Namespace, a.Version.Namespaced)
	setMetadata(a.object, a.meta)
	changed, findings := a.Admission.Mutate(ctx, a.behavior, a.subject())
	a.report(findings...)
	if changed == nil {
		return true
	}
	a.unmutated, a.ofSent = a.object, len(a.findings)
	a.Doc = new(*a.Doc)
	a.Doc.Object = changed
	meant := a.meant
	defer func() { a.meant = meant }()
	return a.decode()
}
