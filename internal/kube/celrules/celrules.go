// Package celrules compiles the CEL expressions of a schema one by one. Upstream
// only compiles all rules of a node together, and anew for each use.
//
//   - celrules.go compiles an expression, once for each type that it is written on
//   - cost.go estimates what a release charges for it, and oldcost.go does so before 1.33
//   - formula.go estimates it again for values of other sizes
//   - rewrite.go makes the newest evaluator treat it as an older release does
//   - libraries.go tells the expressions that every release compiles
//   - syntax.go reads it without types
//   - probe.go evaluates parts of rules for the solver
//   - trace.go says of each rule whether it holds in a write
//   - unmetered.go evaluates it without counting the cost
//   - walk.go finds the nodes that have rules
package celrules

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"

	celgo "github.com/google/cel-go/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apicel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/cel/library"
)

// A Compiler compiles each expression once for each type that it is written
// on. The zero value is ready, and safe for concurrent use.
type Compiler struct {
	expressions sync.Map // func() *Expression by expressionKey
	failures    sync.Map // func() Failures by failuresKey
}

type expressionKey struct {
	text     string
	self     [sha256.Size]byte
	optional bool
}

// An Expression is a rule or a messageExpression that compiles.
type Expression struct {
	output      *celgo.Type
	maxCost     uint64
	UsesOldSelf bool
	// UsesDurationOfInt says that only releases before 1.37 compile it.
	UsesDurationOfInt bool
	checked           *celgo.Ast
	// Program counts the cost, as the server's does.
	Program   func() celgo.Program
	unmetered interpreter.Interpretable
	estimates sync.Map // uint64 by Extent
}

func environments() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
}

// durationOfInt is an overload that cel-go has removed.
const durationOfInt = "int64_to_duration"

// baseEnv has all that any release compiles in a new rule.
var baseEnv = sync.OnceValue(func() *celgo.Env {
	env, err := environments().NewExpressionsEnv().Extend(
		celgo.Function("duration", celgo.Overload(durationOfInt, []*celgo.Type{celgo.IntType}, celgo.DurationType, celgo.UnaryBinding(types.MaybeNoSuchOverloadErr))))
	if err != nil {
		panic(err)
	}
	return env
})

// A Scope compiles the expressions of one node.
type Scope struct {
	compiler *Compiler
	self     *apicel.DeclType
	digest   [sha256.Size]byte
	envs     map[bool]*celgo.Env // by whether oldSelf is optional
}

// Scope returns the scope in which self has the type.
func (c *Compiler) Scope(self *apicel.DeclType) *Scope {
	return &Scope{compiler: c, self: self, digest: sha256.Sum256(appendType(nil, self)), envs: map[bool]*celgo.Env{}}
}

// appendType appends all that checking and estimating read of a type.
func appendType(text []byte, t *apicel.DeclType) []byte {
	if t == nil {
		return append(text, '-')
	}
	text = strconv.AppendInt(append(append(text, t.TypeName()...), '('), t.MaxElements, 10)
	for _, name := range slices.Sorted(maps.Keys(t.Fields)) {
		text = appendType(append(append(append(text, ' '), name...), ':'), t.Fields[name].Type)
	}
	return append(appendType(appendType(append(text, ' '), t.KeyType), t.ElemType), ')')
}

func once[T any](cache *sync.Map, key any, compute func() T) T {
	known, found := cache.Load(key)
	if !found {
		known, _ = cache.LoadOrStore(key, sync.OnceValue(compute))
	}
	return known.(func() T)()
}

// Compile returns nil unless some release lets a new CRD have the expression.
func (s *Scope) Compile(text string, optionalOldSelf *bool) *Expression {
	optional := optionalOldSelf != nil && *optionalOldSelf
	return once(&s.compiler.expressions, expressionKey{text, s.digest, optional}, func() *Expression {
		env := s.env(optional)
		if env == nil {
			return nil
		}
		checked, issues := env.Compile(text)
		if issues != nil {
			return nil
		}
		estimator := &library.CostEstimator{SizeEstimator: sizes{s.self}}
		cost, err := env.EstimateCost(checked, estimator)
		if err != nil {
			return nil
		}
		unmetered, err := plan(checked)
		if err != nil {
			return nil
		}
		e := &Expression{output: checked.OutputType(), maxCost: cost.Max, checked: checked, unmetered: unmetered}
		e.Program = sync.OnceValue(e.meter)
		for _, reference := range checked.NativeRep().ReferenceMap() {
			e.UsesOldSelf = e.UsesOldSelf || reference.Name == cel.OldScopedVarName
			e.UsesDurationOfInt = e.UsesDurationOfInt || slices.Equal(reference.OverloadIDs, []string{durationOfInt})
		}
		return e
	})
}

// meter makes the server's program. That needs no types, and one environment saves binding its functions anew.
func (e *Expression) meter() celgo.Program {
	program, err := environments().StoredExpressionsEnv().Program(e.checked,
		celgo.CostLimit(celconfig.PerCallLimit), celgo.CostTracking(&library.CostEstimator{}), celgo.InterruptCheckFrequency(celconfig.CheckFrequency))
	if err != nil {
		panic(err) // plan has taken the same steps
	}
	return program
}

// env builds the one environment that an expression needs, where upstream builds four.
func (s *Scope) env(optional bool) *celgo.Env {
	if s.envs[optional] == nil {
		// A rule must not be able to name the type. A space in its name sees to that.
		self, base := s.self.MaybeAssignTypeName("self type"), baseEnv()
		provider := apicel.NewDeclTypeProvider(self)
		provider.SetRecognizeKeywordAsFieldName(true)
		options, err := provider.EnvOptions(base.CELTypeProvider())
		if err != nil {
			return nil
		}
		old := self.CelType()
		if optional {
			old = celgo.OptionalType(old)
		}
		s.envs[optional], _ = base.Extend(append(options, celgo.Variable(cel.ScopedVarName, self.CelType()), celgo.Variable(cel.OldScopedVarName, old))...)
	}
	return s.envs[optional]
}
