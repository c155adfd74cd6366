package gen

import (
	"go/types"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

const metaPackage = "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// goDuration is the syntax of time.ParseDuration.
	goDuration = `^[-+]?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$`
	// boundedDuration also refuses a number that overflows with its unit.
	boundedDuration = `^[-+]?(0|((([0-9]{1,6}(\.[0-9]*)?|\.[0-9]+)h)|(([0-9]{1,8}(\.[0-9]*)?|\.[0-9]+)m)|(([0-9]{1,9}(\.[0-9]*)?|\.[0-9]+)(ms|s))|(([0-9]{1,15}(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs)))+)$`
	date            = `^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}`
	zone            = `(Z|[-+][0-9]{2}:[0-9]{2})$`
)

// A decoder says what a Go type cannot read.
type decoder struct {
	name    string
	refused *logic.Formula
	// samples are tried before the solver, which knows little of formats.
	samples []any
	repair  string
}

// A goCheck compares the schema of a version with what Go clients do with it. It looks only into the user's own structs.
type goCheck struct {
	own      map[string]bool
	solver   *logic.Solver
	findings []diag.Finding // with paths from the root schema
}

func checkGoTypes(kind types.Type, root *encode.Node, own map[string]bool) []diag.Finding {
	const maxBytes = 1 << 10
	c := goCheck{own: own, solver: logic.NewSolver(maxBytes)}
	c.value(kind, root)
	return c.findings
}

// isInStatus reports whether only a controller writes the node, and so only values that come from Go.
func isInStatus(n *encode.Node) bool { return n.Path.HasPrefix(diag.Keys(schema.Properties, "status")) }

func (c *goCheck) value(t types.Type, n *encode.Node) {
	if n == nil || !n.IsDeclared {
		return
	}
	if pointer, isPointer := t.Underlying().(*types.Pointer); isPointer {
		c.value(pointer.Elem(), n)
		return
	}
	if method := unmarshalerOf(t); method != nil {
		c.decode(n, textDecoder(method, n))
		return
	}
	switch below := t.Underlying().(type) {
	case *types.Basic:
		c.decode(n, integerDecoder(below, n.Format))
	case *types.Map:
		c.value(below.Elem(), n.Others())
	case interface{ Elem() types.Type }:
		c.value(below.Elem(), n.Items())
	case *types.Struct:
		c.fields(below, n, nil)
	}
}

func (c *goCheck) fields(s *types.Struct, n *encode.Node, inlinedBy []*types.Struct) {
	for i := range s.NumFields() {
		field := s.Field(i)
		options := strings.Split(reflect.StructTag(s.Tag(i)).Get("json"), ",")
		if field.Pkg() == nil || !c.own[field.Pkg().Path()] {
			continue
		}
		if _, isDeclared := n.Properties[options[0]]; isDeclared {
			c.checkDefault(field, options[1:], n.Field(options[0]))
			c.value(field.Type(), n.Field(options[0]))
		} else if inlined, isStruct := pointee(field.Type()).Underlying().(*types.Struct); isStruct && options[0] == "" && !slices.Contains(inlinedBy, s) {
			c.fields(inlined, n, append(slices.Clip(inlinedBy), s))
		}
	}
}

func pointee(t types.Type) types.Type {
	if pointer, isPointer := t.Underlying().(*types.Pointer); isPointer {
		return pointer.Elem()
	}
	return t
}

// checkDefault finds a zero that the schema allows, and that the server turns into the default since Go leaves it out.
func (c *goCheck) checkDefault(field *types.Var, options []string, n *encode.Node) {
	basic, isBasic := field.Type().Underlying().(*types.Basic)
	omission := slices.IndexFunc(options, func(option string) bool { return option == "omitempty" || option == "omitzero" })
	if !isBasic || basic.Info()&(types.IsBoolean|types.IsNumeric) == 0 || omission < 0 || n.Default == nil {
		return
	}
	var zero any = int64(0)
	if basic.Info()&types.IsBoolean != 0 {
		zero = false
	}
	if encode.JSONText(n.DefaultValue()) == encode.JSONText(zero) || !n.Formula(encode.Created).Holds(zero) {
		return
	}
	c.findings = append(c.findings, diag.Warningf(diag.OmittedZero, n.Path.Key("default"),
		"a Go client cannot set %s to %v: %s leaves that out, and the server then stores %s",
		schema.Split(n.Path).Subject, zero, options[omission], encode.JSONText(n.DefaultValue())).
		WithRepair("make %s a pointer", field.Name()))
}

func (c *goCheck) decode(n *encode.Node, d *decoder) {
	if d == nil || isInStatus(n) {
		return
	}
	undecodable := logic.And(n.Formula(encode.Created), d.refused)
	var value any
	if i := slices.IndexFunc(d.samples, undecodable.Holds); i >= 0 {
		value = d.samples[i]
	} else if len(n.XValidations) > 0 { // the solver could only try values at random
		return
	} else if found, isFound := c.solver.Find(func(any) bool { return true }, undecodable); isFound {
		value = found
	} else {
		return
	}
	c.findings = append(c.findings, diag.Warningf(diag.Undecodable, n.Path,
		"%s accepts %s, which %s cannot hold; with one such object stored, a Go client cannot list this kind",
		schema.Split(n.Path).Subject, encode.JSONText(value), d.name).WithRepair("%s", d.repair))
}

// unmarshalerOf returns the method with which a type reads JSON, or nil.
func unmarshalerOf(t types.Type) *types.Func {
	for _, name := range []string{"UnmarshalJSON", "UnmarshalText"} {
		if found, _, _ := types.LookupFieldOrMethod(t, true, nil, name); found != nil {
			method, _ := found.(*types.Func)
			return method
		}
	}
	return nil
}

// textDecoder returns nil unless the method is one of those for durations and times.
func textDecoder(method *types.Func, n *encode.Node) *decoder {
	unless := func(pattern string) *logic.Formula {
		return logic.And(logic.Is(logic.String), logic.Not(logic.Matches(pattern)))
	}
	switch receiver := pointee(method.Signature().Recv().Type()).String(); receiver {
	case metaPackage + ".Duration":
		return &decoder{"metav1.Duration", unless(goDuration), []any{"3d", "soon", "1w", "5", ""},
			"add +kubebuilder:validation:Type=string and +kubebuilder:validation:Pattern=`^([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+$`"}
	case metaPackage + ".MicroTime":
		return &decoder{"metav1.MicroTime", unless(date + `[.,][0-9]{6}` + zone), []any{"soon", "2020-01-01T00:00:00Z"},
			"add +kubebuilder:validation:Type=string and +kubebuilder:validation:Pattern=`\\.[0-9]{6}(Z|[-+])`, or use metav1.Time"}
	case metaPackage + ".Time", "time.Time":
		if n.Format == "date-time" || n.Format == "datetime" {
			return nil
		}
		return &decoder{"a time", unless(date + `([.,][0-9]+)?` + zone), []any{"soon", "2020-01-01"}, "add +kubebuilder:validation:Format=date-time"}
	}
	return nil
}

// integerDecoder returns nil for a type that holds all that the server takes as an integer.
func integerDecoder(t *types.Basic, format string) *decoder {
	limits, isLimited := map[types.BasicKind][2]int64{
		types.Int8: {math.MinInt8, math.MaxInt8}, types.Int16: {math.MinInt16, math.MaxInt16},
		types.Int32: {math.MinInt32, math.MaxInt32},
		types.Uint8: {0, math.MaxUint8}, types.Uint16: {0, math.MaxUint16}, types.Uint32: {0, math.MaxUint32},
		types.Uint64: {}, types.Uint: {}, // no integer of a server is too large for these
	}[t.Kind()]
	if format == "int32" && t.Kind() == types.Uint32 {
		limits[1] = 0 // the format is the upper limit
	}
	if !isLimited || format == "int32" && t.Kind() == types.Int32 {
		return nil
	}
	d := &decoder{name: t.Name(), refused: logic.Not(logic.AtLeast(float64(limits[0]))), samples: []any{limits[0] - 1}}
	d.repair = "add +kubebuilder:validation:Minimum=" + encode.JSONText(limits[0])
	if limits[1] > 0 {
		d.refused, d.samples = logic.Or(d.refused, logic.Above(float64(limits[1]))), []any{limits[1] + 1, limits[0] - 1}
		d.repair += " and +kubebuilder:validation:Maximum=" + encode.JSONText(limits[1]) + ", or tighter bounds"
	}
	d.refused = logic.And(logic.Is(logic.Integer), d.refused)
	return d
}
