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
	scope  *Scope
	schema common.Schema
}

// Probe takes a schema that rules can read.
func (c *Compiler) Probe(s *structural.Structural, isResource bool) *Probe {
	p := &Probe{scope: c.Scope(model.SchemaDeclType(s, isResource)), schema: &model.Structural{Structural: s}}
	if isResource {
		p.schema = p.schema.WithTypeAndObjectMeta()
	}
	return p
}

// Evaluate returns the value of an expression if that is a JSON scalar, or nil.
// old is nil on creation. The expression must be part of a rule that compiles.
func (p *Probe) Evaluate(expression string, optionalOld bool, value, old any) any {
	e := p.scope.Compile(expression, &optionalOld)
	if e == nil {
		panic(fmt.Errorf("%s does not compile outside its rule", expression))
	}
	variables := map[string]any{cel.ScopedVarName: common.UnstructuredToVal(value, p.schema), cel.OldScopedVarName: types.OptionalNone}
	if old != nil {
		before := common.UnstructuredToVal(old, p.schema)
		if optionalOld {
			before = types.OptionalOf(before)
		}
		variables[cel.OldScopedVarName] = before
	}
	switch result, _, _ := e.Program().Eval(variables); result.(type) { // an error is a result too
	case types.Bool, types.Int, types.String:
		return result.Value()
	}
	return nil
}
