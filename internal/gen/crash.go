package gen

import (
	"fmt"
	"go/ast"
	"go/token"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// crashOf returns an error if the function panics.
func crashOf(run func()) (cause error) {
	defer func() {
		if value := recover(); value != nil {
			cause = fmt.Errorf("%v", value)
		}
	}()
	run()
	return nil
}

// readSchema has controller-tools read a type and all below it. After a crash it names the culprit, and reports false.
func (g *generator) readSchema(root crd.TypeIdent) bool {
	cause := crashOf(func() { g.parser.NeedSchemaFor(root) })
	if cause == nil {
		return true
	}
	// The types that were being read have an empty schema. Since that stops the parser, only the innermost crashes again.
	var open []crd.TypeIdent
	for ident, s := range g.parser.Schemata {
		if g.parser.Types[ident] != nil && reflect.ValueOf(s).IsZero() {
			open = append(open, ident)
		}
	}
	culprit := root
	if i := slices.IndexFunc(open, g.crashesOn); i >= 0 {
		culprit = open[i]
	}
	info := g.parser.Types[culprit]
	at, subject, fields := info.RawSpec.Pos(), "the type "+info.Name, info.Fields
	for i, field := range fields {
		if info.Fields = fields[i : i+1]; g.crashesOn(culprit) {
			at, subject = field.RawField.Pos(), fmt.Sprintf("the field %s of the type %s", field.Name, info.Name)
			break
		}
	}
	info.Fields = fields
	g.report(at, diag.Errorf(diag.GoType, nil, "controller-tools crashed on %s: %v", subject, cause).
		WithRepair("use another type, or give the schema yourself with +%s", schemaMarker))
	return false
}

func (g *generator) crashesOn(ident crd.TypeIdent) bool {
	delete(g.parser.Schemata, ident)
	return crashOf(func() { g.parser.NeedSchemaFor(ident) }) != nil
}

// reportCrashOf names the type on which a generator crashed. It returns an error if it cannot tell.
func (g *generator) reportCrashOf(step Step, cause error) error {
	if readsSchemas(step) {
		// A crash on a schema is most likely one that the parser has too.
		if g.Failed() {
			return nil
		}
		if _, isRead := g.kinds(); !isRead {
			return nil
		}
	} else if spec := g.crashingType(step); spec != nil {
		g.report(spec.Pos(), diag.Errorf(diag.GoType, nil, "controller-tools crashed on the type %s, in the generator %s: %v", spec.Name, step.name, cause).
			WithRepair("change the type, or leave it out with +kubebuilder:object:generate=false"))
		return nil
	}
	return fmt.Errorf("controller-tools crashed on these packages, in the generator %s: %w", step.name, cause)
}

// crashingType shows a generator one type after the other. It returns nil if none makes it crash.
func (g *generator) crashingType(step Step) *ast.TypeSpec {
	for _, root := range g.roots {
		crashes := func() bool {
			return crashOf(func() { _, _ = g.generate(step, []*loader.Package{root}) }) != nil
		}
		if !crashes() {
			continue
		}
		var specs []*ast.TypeSpec
		loader.EachType(root, func(_ *ast.File, _ *ast.GenDecl, spec *ast.TypeSpec) { specs = append(specs, spec) })
		for _, file := range root.Syntax {
			defer func(decls []ast.Decl) { file.Decls = decls }(file.Decls)
			file.Decls = nil
		}
		for _, spec := range specs {
			if root.Syntax[0].Decls = []ast.Decl{&ast.GenDecl{Tok: token.TYPE, Specs: []ast.Spec{spec}}}; crashes() {
				return spec
			}
		}
	}
	return nil
}
