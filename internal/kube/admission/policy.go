package admission

import (
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A policy is a validating or a mutating one. The two have the same fields for matching.
type policy struct {
	*held
	spec     admissionv1.ValidatingAdmissionPolicySpec
	bindings []*binding
	// program compiles the expressions on first use.
	program func() *program
}

type binding struct {
	*held
	spec admissionv1.ValidatingAdmissionPolicyBindingSpec
}

// A program is a policy's compiled expressions.
type program struct {
	compiler   *plugincel.CompositedCompiler
	options    plugincel.OptionalVariableDeclarations
	needs      *analysis
	conditions []condition

	validator   validating.Validator
	validations []needs
	mutations   []mutation
	reinvokes   bool
}

type condition struct {
	matchconditions.Matcher
	needs needs
}

// decodeSpec reads the spec of any version, since v1 has the fields of all.
func decodeSpec[T any](h *held) (spec T) {
	value, _ := diag.Keys("spec").In(h.object)
	object, _ := value.(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, &spec); err != nil {
		panic(err) // the server has accepted it
	}
	return spec
}

func (c *cluster) policies(kind string, compile func(*policy, *program)) (policies []*policy) {
	bindings := map[string][]*binding{}
	for _, h := range c.byKind[kindName{policyGroup, kind + "Binding"}] {
		b := &binding{h, decodeSpec[admissionv1.ValidatingAdmissionPolicyBindingSpec](h)}
		bindings[b.spec.PolicyName] = append(bindings[b.spec.PolicyName], b)
	}
	for _, h := range c.byKind[kindName{policyGroup, kind}] {
		p := &policy{held: h, spec: decodeSpec[admissionv1.ValidatingAdmissionPolicySpec](h), bindings: bindings[h.doc.Name()]}
		p.program = sync.OnceValue(func() *program {
			compiled := p.compileShared()
			compile(p, compiled)
			return compiled
		})
		policies = append(policies, p)
	}
	return slices.DeleteFunc(policies, func(p *policy) bool { return p.bindings == nil })
}

func (p *policy) compileShared() *program {
	compiler, err := plugincel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	if err != nil {
		panic(err)
	}
	compiled := &program{compiler: compiler, options: plugincel.OptionalVariableDeclarations{HasParams: p.spec.ParamKind != nil, HasAuthorizer: true}, needs: analyse(p.spec.Variables)}
	var variables []plugincel.NamedExpressionAccessor
	for _, v := range p.spec.Variables {
		variables = append(variables, &validating.Variable{Name: v.Name, Expression: v.Expression})
	}
	compiler.CompileAndStoreVariables(variables, compiled.options, environment.StoredExpressions)
	// Each condition has a matcher of its own, so that those which need no cluster can still rule an object out.
	for _, c := range p.spec.MatchConditions {
		evaluator := compiled.compile([]plugincel.ExpressionAccessor{new(matchconditions.MatchCondition(c))})
		matcher := matchconditions.NewMatcher(evaluator, new(admissionv1.Fail), "policy", "validate", p.doc.Name())
		compiled.conditions = append(compiled.conditions, condition{matcher, compiled.needs.of(c.Expression)})
	}
	return compiled
}

func (p *program) compile(expressions []plugincel.ExpressionAccessor) plugincel.ConditionEvaluator {
	return p.compiler.CompileCondition(expressions, p.options, environment.StoredExpressions)
}

func (p *policy) ignoresFailure() bool {
	return p.spec.FailurePolicy != nil && *p.spec.FailurePolicy == admissionv1.Ignore
}
