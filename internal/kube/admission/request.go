package admission

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// A request is one object before the policies of a cluster.
type request struct {
	write.Subject
	*cluster
	// namespace has only its name unless source is set. It is nil for a kind that has none.
	namespace *corev1.Namespace
	source    *held
	// unknown, if set, names what may have changed the object, so that no denial is certain.
	unknown string
}

// anyone stands in for the authorizer. No result that depends on it is used.
var anyone = authorizerfactory.NewAlwaysAllowAuthorizer()

func newRequest(c *cluster, subject write.Subject) *request {
	r := &request{Subject: subject, cluster: c}
	if !r.Namespaced {
		return r
	}
	name := write.Namespace(r.Doc.Namespace(), r.Namespaced)
	r.namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}}
	candidates := nearest(c.namespaces[name], itself, r.Doc)
	differs := func(h *held) bool { return !reflect.DeepEqual(labelsOf(h.object), labelsOf(candidates[0].object)) }
	if len(candidates) > 0 && !slices.ContainsFunc(candidates, differs) {
		r.source = candidates[0]
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(r.source.object, r.namespace) // the server has accepted it
	}
	return r
}

func labelsOf(object map[string]any) labels.Set {
	return (&unstructured.Unstructured{Object: object}).GetLabels()
}

// Get and List make the request a NamespaceLister for upstream's matcher.
func (r *request) Get(string) (*corev1.Namespace, error)             { return r.namespace, nil }
func (r *request) List(labels.Selector) ([]*corev1.Namespace, error) { return nil, nil }

// lacks names what an expression needs and the request does not have, or returns "".
func (r *request) lacks(n needs) string {
	switch {
	case n.user:
		return "who sends the request"
	case n.namespace && r.namespace != nil && r.source == nil:
		return "the Namespace " + r.namespace.Name
	}
	return ""
}

func (r *request) resource(version string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: r.Kind.Group, Version: version, Resource: r.Resource}
}

func (r *request) attributes(object, old map[string]any) admission.Attributes {
	sent := &unstructured.Unstructured{Object: object}
	var before, options runtime.Object = nil, &metav1.CreateOptions{}
	operation := admission.Create
	if old != nil {
		before, options, operation = &unstructured.Unstructured{Object: old}, &metav1.UpdateOptions{}, admission.Update
	}
	namespace := write.Namespace(r.Doc.Namespace(), r.Namespaced)
	if r.isNamespace() {
		namespace = sent.GetName()
	}
	return admission.NewAttributesRecord(sent, before, r.Kind, namespace, sent.GetName(), r.resource(r.Kind.Version), r.Subresource, operation, options, false, &user.DefaultInfo{})
}

func (r *request) isNamespace() bool { return r.Kind.Group == "" && r.Kind.Kind == "Namespace" }

func (r *request) interfaces() admission.ObjectInterfaces {
	equivalents := runtime.NewEquivalentResourceRegistry()
	for _, version := range r.Versions {
		equivalents.RegisterKindFor(r.resource(version), r.Subresource, r.Kind.GroupKind().WithVersion(version))
	}
	return &admission.RuntimeObjectInterfaces{
		ObjectCreater: noTypes, ObjectTyper: noTypes, ObjectDefaulter: noTypes, ObjectConvertor: noTypes, EquivalentResourceMapper: equivalents,
	}
}

// noTypes is enough, since every object is given as JSON values in the version that is asked for.
var noTypes = runtime.NewScheme()

// inVersion returns the request as a policy that matched another version sees it.
func (r *request) inVersion(version string) (*admission.VersionedAttributes, error) {
	objects := []map[string]any{r.Object, r.Old}
	for i, object := range objects {
		if object == nil || version == r.Kind.Version {
			continue
		}
		converted, err := r.Convert(object, version)
		if err != nil {
			return nil, err
		}
		objects[i] = converted
	}
	return admission.NewVersionedAttributes(r.attributes(objects[0], objects[1]), r.Kind.GroupKind().WithVersion(version), r.interfaces())
}

// place returns as much of a path as the document has.
func (r *request) place(path diag.Path) (diag.Path, diag.Anchor) {
	for !path.Exists(r.Doc.Object) {
		path = path.Parent()
	}
	switch value, _ := path.In(r.Doc.Object); value.(type) {
	case map[string]any, []any:
		if len(path) == 0 {
			return nil, diag.AtDocument
		}
		return path, diag.AtKey
	}
	return path, diag.AtValue
}

// doubt makes a warning of a denial that rests on an object of another root, or on a mutation that was not run.
func (r *request) doubt(finding diag.Finding, sources ...*held) diag.Finding {
	i := slices.IndexFunc(sources, func(h *held) bool { return h != nil && h.reach(r.Doc) == perhaps })
	if i >= 0 && finding.Severity == diag.Error {
		finding.Severity = diag.Warning
		finding.Message += "; that is so if " + renderOf(sources[i].doc).Root + " goes to the same cluster"
	}
	if r.unknown != "" && finding.Severity == diag.Error {
		finding.Severity = diag.Warning
		finding.Message += "; that also depends on " + r.unknown
	}
	return finding
}
