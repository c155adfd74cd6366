package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// An invocation is a policy that a binding applies to a request, with one parameter.
type invocation struct {
	*policy
	binding *binding
	version string
	param   *held // nil if there is none
	// unknown names what would tell whether the policy applies, if that is not known.
	unknown string
	// err is a fault of the binding, which the policy's failurePolicy decides on.
	err error
	// cannotRun says that what is unknown is the parameter.
	cannotRun bool
}

func (r *request) invocations(policies []*policy) (all []invocation) {
	// No policy can lock out the repair of policies.
	isPolicy := r.Kind.Group == policyGroup && strings.Contains(r.Kind.Kind, "AdmissionPolicy")
	if len(policies) == 0 || isPolicy || strings.HasSuffix(r.Kind.Kind, "Review") && r.CRD == nil {
		return nil
	}
	attributes, interfaces := r.attributes(r.Object, r.Old), r.interfaces()
	for _, p := range nearest(policies, func(p *policy) *held { return p.held }, r.Doc) {
		version, unknown, matches := r.match(attributes, interfaces, p.spec.MatchConstraints)
		if !matches {
			continue
		}
		for _, b := range nearest(p.bindings, func(b *binding) *held { return b.held }, r.Doc) {
			if _, alsoUnknown, matches := r.match(attributes, interfaces, b.spec.MatchResources); matches {
				all = append(all, r.withParams(invocation{policy: p, binding: b, version: version, unknown: cmp.Or(unknown, alsoUnknown)})...)
			}
		}
	}
	return all
}

// criteria implements matching.MatchCriteria.
type criteria struct{ admissionv1.MatchResources }

func (c criteria) GetMatchResources() admissionv1.MatchResources { return c.MatchResources }

func (c criteria) GetParsedNamespaceSelector() (labels.Selector, error) {
	return metav1.LabelSelectorAsSelector(c.NamespaceSelector)
}

func (c criteria) GetParsedObjectSelector() (labels.Selector, error) {
	return metav1.LabelSelectorAsSelector(c.ObjectSelector)
}

// match takes the labels of a Namespace that was not given to fit, and says so.
func (r *request) match(attributes admission.Attributes, interfaces admission.ObjectInterfaces, resources *admissionv1.MatchResources) (version, unknown string, matches bool) {
	if resources == nil {
		return r.Kind.Version, "", true
	}
	c := criteria{*resources}
	if r.namespace != nil && r.source == nil && c.NamespaceSelector != nil {
		byName := c.NamespaceSelector.DeepCopy()
		maps.DeleteFunc(byName.MatchLabels, func(key, _ string) bool { return key != corev1.LabelMetadataName })
		byName.MatchExpressions = slices.DeleteFunc(byName.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool { return e.Key != corev1.LabelMetadataName })
		if byName.Size() < c.NamespaceSelector.Size() {
			c.NamespaceSelector, unknown = byName, r.lacks(needs{namespace: true})
		}
	}
	matches, _, kind, _ := matching.NewMatcher(r, nil).Matches(attributes, interfaces, c) // selectors that the server accepted parse
	return kind.Version, unknown, matches
}

var errNoParams = errors.New("failed to configure binding: no params found for policy binding with `Deny` parameterNotFoundAction")

func (r *request) withParams(i invocation) (all []invocation) {
	kind, reference := i.spec.ParamKind, i.binding.spec.ParamRef
	if kind == nil || reference == nil {
		return []invocation{i}
	}
	namespace := reference.Namespace
	if namespace == "" && r.namespace != nil {
		namespace = r.namespace.Name
	}
	selector, _ := metav1.LabelSelectorAsSelector(reference.Selector) // the server has accepted it
	ofKind := r.byKind[kindName{schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind).Group, kind.Kind}]
	params := slices.DeleteFunc(slices.Clone(ofKind), func(h *held) bool {
		isNamed := h.doc.Name() == reference.Name || selector.Matches(labelsOf(h.object))
		return !isNamed || h.namespace() != "" && h.namespace() != namespace
	})
	for _, param := range nearest(params, itself, r.Doc) {
		with := i
		with.param = param
		if param.hasUnknown {
			with.unknown = "a value of the " + kind.Kind + " " + param.doc.Name() + " that is not known"
		}
		all = append(all, with)
	}
	switch {
	case all != nil:
		return all
	case !i.binding.isGiven || i.binding.doc.Chunk.File.LacksParams:
		// Only --policies says what a cluster does not hold.
		i.unknown, i.cannotRun = "its "+kind.Kind, true
	case reference.ParameterNotFoundAction != nil && *reference.ParameterNotFoundAction == admissionv1.DenyAction:
		i.err = errNoParams
	default:
		return nil
	}
	return []invocation{i}
}

func (i *invocation) params() runtime.Object {
	if i.param == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: i.param.object}
}

// start runs the match conditions. It returns nil if the policy is not to run, because of them or of i.err.
func (r *request) start(ctx context.Context, i *invocation) *admission.VersionedAttributes {
	if i.cannotRun || i.err != nil {
		return nil
	}
	attributes, err := r.inVersion(i.version)
	if err != nil {
		i.unknown, i.cannotRun = "the object in version "+i.version, true
		return nil
	}
	var failure error
	for _, c := range i.program().conditions {
		if lacking := r.lacks(c.needs); lacking != "" {
			i.unknown = lacking
			continue
		}
		switch result := c.Match(ctx, attributes, i.params(), anyone); {
		case result.Error != nil:
			failure = result.Error
		case !result.Matches:
			return nil
		}
	}
	if failure != nil {
		i.err = failure
		return nil
	}
	return attributes
}

func (i *invocation) unchecked(lacking string) diag.Finding {
	finding := diag.Warningf(diag.PolicyUnchecked, nil, "the %s %s was not checked, because it depends on %s", i.doc.Kind(), i.doc.Name(), lacking)
	finding.Related = []diag.Related{i.doc.Relate(diag.Keys("metadata", "name"), diag.AtValue, "the policy")}
	return finding.At(diag.AtDocument)
}

// denial is at the field of the object that an expression reads, and relates to that expression.
func (r *request) denial(i *invocation, n needs, expression diag.Path, message string) diag.Finding {
	if unknown := cmp.Or(i.unknown, r.unknown); unknown != "" {
		return i.unchecked(unknown)
	}
	for _, path := range r.MadeUp {
		if slices.ContainsFunc(n.fields, func(read diag.Path) bool { return read.HasPrefix(path) }) {
			return i.unchecked("the " + path.Last() + " that the server chooses")
		}
	}
	path, anchor := r.place(n.longest())
	finding := diag.Errorf(diag.PolicyDenied, path, "the policy %s denies this object: %s", i.doc.Name(), prose.Shorten(message, 500)).At(anchor)
	finding.Server = fmt.Sprintf("%s '%s' with binding '%s' denied request: %s", i.doc.Kind(), i.doc.Name(), i.binding.doc.Name(), message)
	finding.Reads = slices.Clone(n.fields)
	for _, c := range i.program().conditions {
		finding.Reads = append(finding.Reads, c.needs.fields...)
	}
	finding.Related = []diag.Related{
		i.doc.Relate(expression, diag.AtValue, "the policy"),
		i.binding.doc.Relate(diag.Keys("metadata", "name"), diag.AtValue, "its binding"),
	}
	if i.param != nil {
		finding.Related = append(finding.Related, i.param.doc.Relate(diag.Keys("metadata", "name"), diag.AtValue, "its parameters"))
	}
	return finding
}

// failure returns the finding for an invocation that did not start, if there is one.
func (r *request) failure(i *invocation) []diag.Finding {
	switch {
	case i.cannotRun:
		return []diag.Finding{i.unchecked(i.unknown)}
	case i.err == nil || i.ignoresFailure():
		return nil
	}
	denial := r.denial(i, needs{}, diag.Keys("metadata", "name"), i.err.Error())
	if errors.Is(i.err, errNoParams) {
		denial.Repair = "give the " + i.spec.ParamKind.Kind + " that its paramRef names, with its namespace"
	}
	return []diag.Finding{r.doubt(denial, i.held, i.binding.held)}
}
