package celrules

import (
	"crypto/sha256"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"sync"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apicel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/cel/library"
)

// A Compiler compiles each expression once for each type that it is written
// on. The zero value is ready, and safe for concurrent use.
type Compiler struct {
	expressions sync.Map // func() *expression by expressionKey
}

type expressionKey struct {
	text     string
	self     [sha256.Size]byte
	optional bool
}

// An expression is a rule or a messageExpression that compiles.
type expression struct {
	output      *celgo.Type
	maxCost     uint64
	usesOldSelf bool
	program     celgo.Program
}

func environments() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
}

// A scope compiles the expressions of one node.
type scope struct {
	compiler *Compiler
	self     *apicel.DeclType
	digest   [sha256.Size]byte
	envs     map[bool]*celgo.Env // by whether oldSelf is optional
}

func (c *Compiler) scope(self *apicel.DeclType) *scope {
	return &scope{compiler: c, self: self, digest: sha256.Sum256(spell(nil, self)), envs: map[bool]*celgo.Env{}}
}

// spell appends all that checking and estimating read of a type.
func spell(text []byte, t *apicel.DeclType) []byte {
	if t == nil {
		return append(text, '-')
	}
	text = strconv.AppendInt(append(append(text, t.TypeName()...), '('), t.MaxElements, 10)
	for _, name := range slices.Sorted(maps.Keys(t.Fields)) {
		text = spell(append(append(append(text, ' '), name...), ':'), t.Fields[name].Type)
	}
	return append(spell(spell(append(text, ' '), t.KeyType), t.ElemType), ')')
}

func once[T any](cache *sync.Map, key any, compute func() T) T {
	known, found := cache.Load(key)
	if !found {
		known, _ = cache.LoadOrStore(key, sync.OnceValue(compute))
	}
	return known.(func() T)()
}

// compile returns nil unless a new CRD may have the expression.
func (s *scope) compile(text string, optional bool) *expression {
	return once(&s.compiler.expressions, expressionKey{text, s.digest, optional}, func() *expression {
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
		// A program needs no types, and one environment saves binding its functions anew.
		program, err := environments().StoredExpressionsEnv().Program(checked,
			celgo.CostLimit(celconfig.PerCallLimit), celgo.CostTracking(estimator), celgo.InterruptCheckFrequency(celconfig.CheckFrequency))
		if err != nil {
			return nil
		}
		e := &expression{output: checked.OutputType(), maxCost: cost.Max, program: program}
		for _, reference := range checked.NativeRep().ReferenceMap() {
			e.usesOldSelf = e.usesOldSelf || reference.Name == cel.OldScopedVarName
		}
		return e
	})
}

// env builds the one environment that an expression needs, where upstream builds four.
func (s *scope) env(optional bool) *celgo.Env {
	if s.envs[optional] == nil {
		// Upstream names the type so that no rule can, and a space does that too.
		self, base := s.self.MaybeAssignTypeName("self type"), environments().NewExpressionsEnv()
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

func isTrue(flag *bool) bool { return flag != nil && *flag }

// Estimate returns the cost that the server reckons for each rule and
// messageExpression of a node, if all compile. repeats is how often a value of
// the node can occur in an object, or nil if only the request's size limits that.
func (c *Compiler) Estimate(rules apiextensions.ValidationRules, self *apicel.DeclType, repeats *uint64) (costs []uint64, compiles bool) {
	if repeats == nil {
		repeats = new(uint64(celconfig.MaxRequestSizeBytes / (self.MinSerializedSize + int64(len(",")))))
	}
	s := c.scope(self)
	for _, rule := range rules {
		e := s.compile(rule.Rule, isTrue(rule.OptionalOldSelf))
		if e == nil || e.output != celgo.BoolType {
			return nil, false
		}
		overflow, cost := bits.Mul64(e.maxCost, *repeats)
		if overflow > 0 {
			cost = math.MaxUint64
		}
		if costs = append(costs, cost); rule.MessageExpression == "" {
			continue
		}
		if e = s.compile(rule.MessageExpression, isTrue(rule.OptionalOldSelf)); e == nil || e.output != celgo.StringType {
			return nil, false
		}
		costs = append(costs, e.maxCost)
	}
	return costs, true
}

// sizes tells the estimator how long the values below self can be.
type sizes struct{ self *apicel.DeclType }

func (s sizes) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	path, t := node.Path(), s.self
	for i := 1; i < len(path) && t != nil; i++ {
		switch field := t.Fields[path[i]]; {
		case path[i] == "@keys":
			t = t.KeyType
		case path[i] == "@items" || path[i] == "@values":
			t = t.ElemType
		case field == nil:
			return nil
		default:
			t = field.Type
		}
	}
	if len(path) == 0 || t == nil {
		return nil
	}
	return &checker.SizeEstimate{Max: uint64(t.MaxElements)}
}

func (sizes) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}
