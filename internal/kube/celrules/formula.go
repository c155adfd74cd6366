package celrules

import (
	"encoding/binary"
	"slices"

	"github.com/google/cel-go/checker"
	apicel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A Formula gives the cost of one evaluation of an expression, from the sizes
// of the values that it reads. It is for one goroutine.
type Formula struct {
	Inputs []Input

	expression *Expression
	behavior   release.Behavior
	self       sizes
	known      map[string]uint64 // by the sizes, encoded
}

// An Input is a list, map or string whose size the estimator asks for.
type Input struct {
	Path diag.Path // to its schema, from that of self
	Type *apicel.DeclType
}

// Formula returns the formula of a release, for the type that the expression was compiled for.
func (e *Expression) Formula(b *release.Behavior, self *apicel.DeclType) *Formula {
	f := &Formula{expression: e, self: sizes{self}, known: map[string]uint64{}}
	e.costOn(b, inputFinder{f.self, f})
	f.behavior = *b
	return f
}

// At returns the cost when each input has the size at its index.
func (f *Formula) At(inputSizes []int64) uint64 {
	key := make([]byte, 0, 64)
	for _, size := range inputSizes {
		key = binary.AppendVarint(key, size)
	}
	cost, isKnown := f.known[string(key)]
	if !isKnown {
		cost = f.expression.costOn(&f.behavior, otherSizes{f.self, f, inputSizes})
		f.known[string(key)] = cost
	}
	return cost
}

// indexOf finds an input. Each list, map and string of a schema has a type of its own.
func (f *Formula) indexOf(t *apicel.DeclType) int {
	return slices.IndexFunc(f.Inputs, func(input Input) bool { return input.Type == t })
}

// An inputFinder notes the values that the estimator asks about.
type inputFinder struct {
	sizes
	formula *Formula
}

func (i inputFinder) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	path := node.Path()
	t := i.typeAt(path)
	// The keys of a map have no schema.
	if t != nil && hasBoundKeyword(t) && !slices.Contains(path[1:], "@keys") && i.formula.indexOf(t) < 0 {
		i.formula.Inputs = append(i.formula.Inputs, Input{i.schemaPath(path), t})
	}
	return i.sizes.EstimateSize(node)
}

func hasBoundKeyword(t *apicel.DeclType) bool {
	return t.IsList() || t.IsMap() || slices.Contains([]string{"string", "bytes", "dyn"}, t.TypeName())
}

func (s sizes) schemaPath(path []string) (below diag.Path) {
	for i := 1; i < len(path); i++ {
		switch parent := s.typeAt(path[:i]); {
		case parent.IsList():
			below = below.Key(schema.Items)
		case parent.IsMap():
			below = below.Key(schema.AdditionalProperties)
		default:
			name, _ := apicel.Unescape(path[i]) // the type has the field, so it was escaped
			below = below.Key(schema.Properties, name)
		}
	}
	return below
}

// otherSizes replaces the sizes of a formula's inputs.
type otherSizes struct {
	sizes
	formula    *Formula
	inputSizes []int64
}

func (o otherSizes) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	if i := o.formula.indexOf(o.typeAt(node.Path())); i >= 0 {
		return &checker.SizeEstimate{Max: uint64(o.inputSizes[i])}
	}
	return o.sizes.EstimateSize(node)
}
