package gen

import (
	"encoding/json"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// enumMarker is Kubernetes' own, which controller-gen passes over.
const enumMarker = "enum"

// settleEnum decides the enum of a named type at one of its uses, whose own schema is s.
// It returns the type's schema for that use.
func (e *expansion) settleEnum(use site, s props, ident crd.TypeIdent, target props) props {
	isMarked := e.own[ident.Package.PkgPath] && e.markersAt(site{ident: ident})[enumMarker] != nil
	hasOwnEnum := e.own[use.ident.Package.PkgPath] && len(s.Enum) > 0
	if !isMarked && !hasOwnEnum {
		return target
	}
	flat := *crd.FlattenEmbedded(&target, ident.Package)
	switch {
	case hasOwnEnum && len(flat.Enum) > 0 && !slices.Equal(valuesOf(s.Enum), valuesOf(flat.Enum)):
		if !e.Short {
			position, _ := e.markerAt(use, func(text string) bool { return nameHasAny(text, []string{":Enum"}) })
			e.report(position, diag.Warningf(diag.GoEnum, nil, "this enum has no effect: the CRD gets that of the type %s, which is %s", ident.Name, prose.List(valuesOf(flat.Enum), "and")).
				WithRepair("keep the enum on only one of the two, or use another type here"))
			return target
		}
		flat.Enum = s.Enum
	case isMarked && len(s.Enum)+len(flat.Enum) == 0:
		if flat.Enum = e.constantsOf(ident, flat); flat.Enum == nil {
			return target
		}
	default:
		return target
	}
	e.differs = true
	return flat
}

// valuesOf spells an enum as a set.
func valuesOf(enum []extv1.JSON) (values []string) {
	for _, value := range enum {
		values = append(values, string(value.Raw))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// constantsOf returns the enum for a type with +enum, or warns why it gets none.
func (e *expansion) constantsOf(ident crd.TypeIdent, s props) (enum []extv1.JSON) {
	scope := ident.Package.Types.Scope()
	var values []string
	for _, name := range scope.Names() {
		c, isConstant := scope.Lookup(name).(*types.Const)
		if isConstant && c.Val().Kind() == constant.String && types.Identical(c.Type(), scope.Lookup(ident.Name).Type()) {
			text, _ := json.Marshal(constant.StringVal(c.Val())) // strings always encode
			values = append(values, string(text))
		}
	}
	slices.Sort(values)
	values = slices.Compact(values)
	finding := diag.Warningf(diag.GoEnum, nil, "controller-gen passes over +%s, so %s accepts any value", enumMarker, ident.Name).
		WithRepair("add +kubebuilder:validation:Enum=%s", strings.Join(values, ";"))
	switch {
	case len(values) == 0 || s.Type != "string":
		finding.Message = "+" + enumMarker + " needs a string type with constants, so " + ident.Name + " accepts any value"
		finding.Repair = "list the values with +kubebuilder:validation:Enum"
	case e.Short:
		for _, value := range values {
			enum = append(enum, extv1.JSON{Raw: []byte(value)})
		}
		return enum
	}
	e.report(e.namedMarkerAt(site{ident: ident}, enumMarker, ""), finding)
	return nil
}
