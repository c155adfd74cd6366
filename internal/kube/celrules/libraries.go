package celrules

import (
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	apicel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// acrossNumberTypes are declared in every environment, and allowed only in later ones.
var acrossNumberTypes = []string{
	overloads.LessInt64Double, overloads.LessInt64Uint64, overloads.LessUint64Double, overloads.LessUint64Int64, overloads.LessDoubleInt64, overloads.LessDoubleUint64,
	overloads.LessEqualsInt64Double, overloads.LessEqualsInt64Uint64, overloads.LessEqualsUint64Double, overloads.LessEqualsUint64Int64, overloads.LessEqualsDoubleInt64, overloads.LessEqualsDoubleUint64,
	overloads.GreaterInt64Double, overloads.GreaterInt64Uint64, overloads.GreaterUint64Double, overloads.GreaterUint64Int64, overloads.GreaterDoubleInt64, overloads.GreaterDoubleUint64,
	overloads.GreaterEqualsInt64Double, overloads.GreaterEqualsInt64Uint64, overloads.GreaterEqualsUint64Double, overloads.GreaterEqualsUint64Int64, overloads.GreaterEqualsDoubleInt64, overloads.GreaterEqualsDoubleUint64,
}

// firstOverloads holds the functions that every release with CEL has.
var firstOverloads = sync.OnceValue(func() map[string]bool {
	ids := map[string]bool{}
	for _, function := range environment.MustBaseEnvSet(release.CELLibraries[0].CompatibilityBefore()).NewExpressionsEnv().Functions() {
		for _, overload := range function.OverloadDecls() {
			ids[overload.ID()] = !slices.Contains(acrossNumberTypes, overload.ID())
		}
	}
	return ids
})

// NeedsNoLibrary reports whether the expression compiles without any of
// release.CELLibraries. It errs only towards no.
func (e *Expression) NeedsNoLibrary() bool {
	isPlain := true
	variables := []string{"", cel.ScopedVarName, cel.OldScopedVarName}
	visitAll(e.checked.NativeRep().Expr(), func(part ast.Expr) {
		switch part.Kind() {
		case ast.ComprehensionKind:
			loop := part.AsComprehension()
			isPlain = isPlain && !loop.HasIterVar2()
			variables = append(variables, loop.IterVar(), loop.AccuVar())
		case ast.SelectKind:
			name := part.AsSelect().FieldName()
			escaped, _ := apicel.Escape(name)
			isReservedWord := escaped == "__"+name+"__"
			isPlain = isPlain && !isReservedWord
		case ast.ListKind:
			isPlain = isPlain && len(part.AsList().OptionalIndices()) == 0
		case ast.MapKind, ast.StructKind:
			isPlain = false // their entries may be optional
		default:
		}
	})
	for _, reference := range e.checked.NativeRep().ReferenceMap() {
		isLate := func(id string) bool { return !firstOverloads()[id] }
		isPlain = isPlain && slices.Contains(variables, reference.Name) && !slices.ContainsFunc(reference.OverloadIDs, isLate)
	}
	return isPlain
}

// Failures holds the compiler's complaints about the expressions of a node, by index and key.
type Failures map[Slot]string

// A Slot is the rule or the messageExpression of an entry in x-kubernetes-validations.
type Slot struct {
	Index int
	Key   string
}

type failuresKey struct {
	self                 [sha256.Size]byte
	rules, compatibility string
}

// Failures calls compile once for each type of self, list of rules and compatibility version.
func (s *Scope) Failures(rules, compatibility string, compile func() Failures) Failures {
	return once(&s.compiler.failures, failuresKey{s.digest, rules, compatibility}, compile)
}
