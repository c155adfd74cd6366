package celrules

import (
	"fmt"

	"github.com/google/cel-go/common/types"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"
)

// A Probe evaluates parts of rules on the values of one schema. It is not safe for concurrent use.
type Probe struct {
	scope  *scope
	schema common.Schema
}

// Probe takes a schema that rules can read.
func (c *Compiler) Probe(s *structural.Structural, isResource bool) *Probe {
	p := &Probe{scope: c.scope(model.SchemaDeclType(s, isResource)), schema: cache(s)}
	if isResource {
		p.schema = p.schema.WithTypeAndObjectMeta()
	}
	return p
}

// Evaluate returns the value of a condition, and whether it has one. old is
// nil on creation. The condition must be part of a rule that compiles.
func (p *Probe) Evaluate(condition string, optionalOld bool, value, old any) (holds, defined bool) {
	e := p.scope.compile(condition, optionalOld)
	if e == nil {
		panic(fmt.Errorf("%s does not compile outside its rule", condition))
	}
	variables := map[string]any{cel.ScopedVarName: common.UnstructuredToVal(value, p.schema), cel.OldScopedVarName: types.OptionalNone}
	if old != nil {
		before := common.UnstructuredToVal(old, p.schema)
		if optionalOld {
			before = types.OptionalOf(before)
		}
		variables[cel.OldScopedVarName] = before
	}
	result, _, _ := e.program.Eval(variables) // an error is a result too
	return result == types.True, result == types.True || result == types.False
}
