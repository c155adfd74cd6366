package admission

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/crdsmith/crdsmith/internal/diag"
)

type mutation struct {
	patch.Patcher
	needs needs
	// merges says that it needs the schema of the object.
	merges bool
}

func compileMutating(p *policy, compiled *program) {
	spec := decodeSpec[admissionv1.MutatingAdmissionPolicySpec](p.held)
	compiled.reinvokes = spec.ReinvocationPolicy == admissionv1.IfNeededReinvocationPolicy
	options := compiled.options
	options.HasPatchTypes = true
	add := func(expression plugincel.ExpressionAccessor, newPatcher func(plugincel.MutatingEvaluator) patch.Patcher, merges bool) {
		evaluator := compiled.compiler.CompileMutatingEvaluator(expression, options, environment.StoredExpressions)
		compiled.mutations = append(compiled.mutations, mutation{newPatcher(evaluator), compiled.needs.of(expression.GetExpression()), merges})
	}
	for _, m := range spec.Mutations {
		if m.PatchType == admissionv1.PatchTypeJSONPatch {
			add(&patch.JSONPatchCondition{Expression: m.JSONPatch.Expression}, patch.NewJSONPatcher, false)
		} else {
			add(&patch.ApplyConfigurationCondition{Expression: m.ApplyConfiguration.Expression}, patch.NewApplyConfigurationPatcher, true)
		}
	}
}

// mutate runs each policy, and then once more those that ask for it, if another one changed the object after them.
func (r *request) mutate(ctx context.Context) (changed map[string]any, findings []diag.Finding) {
	var ran, again []invocation
	run := func(i invocation) (changes bool) {
		before := r.Object
		findings = append(findings, r.applyMutations(ctx, &i)...)
		changes = !reflect.DeepEqual(before, r.Object)
		if changes {
			changed = r.Object
		}
		return changes
	}
	for _, i := range r.invocations(r.mutating) {
		if run(i) {
			ran, again = nil, append(again, ran...)
		}
		if i.program().reinvokes {
			ran = append(ran, i)
		}
	}
	if diag.FirstError(findings) == nil {
		for _, i := range again {
			run(i)
		}
	}
	return changed, slices.CompactFunc(findings, func(x, y diag.Finding) bool { return x.Message == y.Message })
}

func (r *request) applyMutations(ctx context.Context, i *invocation) (findings []diag.Finding) {
	if r.start(ctx, i) == nil {
		return r.failure(i)
	}
	if i.unknown != "" {
		return []diag.Finding{i.unchecked(i.unknown)}
	}
	ctx = i.program().compiler.CreateContext(ctx)
	for index, m := range i.program().mutations {
		if lacking := r.lacks(m.needs); lacking != "" {
			findings = append(findings, i.unchecked(lacking))
			continue
		}
		if err := r.applyMutation(ctx, i, m); err != nil && !i.ignoresFailure() {
			denial := r.denial(i, m.needs, diag.Keys("spec", "mutations").Index(index), err.Error())
			denial.Server = fmt.Sprintf("policy '%s' with binding '%s' denied request: %v", i.doc.Name(), i.binding.doc.Name(), err)
			findings = append(findings, r.doubt(denial, i.held, i.binding.held))
		}
	}
	return findings
}

func (r *request) applyMutation(ctx context.Context, i *invocation, m mutation) error {
	attributes, err := r.inVersion(i.version)
	if err != nil {
		return err
	}
	request := patch.Request{
		MatchedResource: r.resource(i.version), VersionedAttributes: attributes, ObjectInterfaces: r.interfaces(), Namespace: r.namespace,
		OptionalVariables: plugincel.OptionalVariableBindings{VersionedParams: i.params(), Authorizer: anyone},
	}
	if m.merges {
		request.TypeConverter, err = r.typeConverter(attributes.VersionedKind)
		if err != nil {
			return err
		}
	}
	patched, err := m.Patch(ctx, request, celconfig.RuntimeCELCostBudget)
	if err != nil {
		return err
	}
	object, err := r.Convert(patched.(*unstructured.Unstructured).Object, r.Kind.Version)
	if err == nil {
		r.Object = object
	}
	return err
}

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// TypeConverter returns the schemas by which the server merges objects of a built-in kind.
func TypeConverter(kind schema.GroupVersionKind) managedfields.TypeConverter {
	if !scheme.Scheme.Recognizes(kind) || kind.Group == "apiextensions.k8s.io" {
		return managedfields.NewDeducedTypeConverter()
	}
	return builtInTypes()
}

func (r *request) typeConverter(kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
	if r.CRD == nil {
		return TypeConverter(kind), nil
	}
	if known, exists := r.customTypes.Load(kind); exists {
		return known.(managedfields.TypeConverter), nil
	}
	definition, err := r.CRD()
	if err != nil {
		return nil, err
	}
	document, err := builder.BuildOpenAPIV3(definition, kind.Version, builder.Options{})
	if err != nil {
		return nil, err
	}
	converter, err := managedfields.NewTypeConverter(document.Components.Schemas, false)
	if err == nil {
		r.customTypes.Store(kind, converter)
	}
	return converter, err
}
