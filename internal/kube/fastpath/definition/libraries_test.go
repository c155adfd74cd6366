package definition_test

import (
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/definition"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

func TestNeedsNoLibraryAgreesWithTheOldestEnvironment(t *testing.T) {
	text := schema.Props{Type: "string"}
	properties := map[string]schema.Props{
		"s": text, "namespace": text, "n": {Type: "integer"}, "f": {Type: "number"}, "d": {XIntOrString: true},
		"l": {Type: "array", Items: &apiextensions.JSONSchemaPropsOrArray{Schema: &text}},
	}
	oldest := environment.MustBaseEnvSet(release.CELLibraries[0].CompatibilityBefore())
	var sure, refused int
	for _, rule := range []string{
		"self.n > 0", "has(self.s) && self.s.matches('a')", "self.l.all(x, self.l.exists_one(y, x == y))", "self == oldSelf", "self.s in ['a']",
		"url(self.s).getScheme() == 'a'", "self.l.isSorted()", "self.s.lowerAscii().split(',').size() > 1", "self.__namespace__ == ''",
		"self.namespace == ''", "self.n < self.f", "self.d < 1.5", "self.?s.orValue('') == ''", "size([?self.?s]) > 0", "size({?'a': self.?s}) > 0",
		"self.l[?0].hasValue()", "self.l.all(i, x, i > 0)", "self.l.transformList(i, x, i).size() > 0", "isQuantity(self.s)", "isIP(self.s)",
		"type(self.d) == net.IP", "type(self.d) == optional_type", "sets.contains(self.l, ['a'])", "'%s'.format([self.s]) == ''", "strings.quote(self.s) == ''",
		"!format.dns1123Label().validate(self.s).hasValue()", "isSemver(self.s)", "self.l.distinct() == self.l", "self.l.sortBy(x, x) == self.l",
	} {
		node := &schema.Props{Type: "object", Properties: properties, XValidations: apiextensions.ValidationRules{{Rule: rule}}}
		types, err := validation.RootCELContext(node).TypeInfo()
		if err != nil {
			t.Fatal(err)
		}
		results, err := cel.Compile(types.Schema, types.DeclType, celconfig.PerCallLimit, oldest, cel.NewExpressionsEnvLoader())
		if err != nil {
			t.Fatal(err)
		}
		isSure := definition.NeedsNoLibrary(new(celrules.Compiler).Scope(types.DeclType), node.XValidations)
		switch {
		case isSure && results[0].Error != nil:
			t.Errorf("%s: %s", rule, results[0].Error.Detail)
		case isSure:
			sure++
		case results[0].Error != nil:
			refused++
		}
	}
	if sure < 9 || refused < 15 {
		t.Errorf("only %d rules need no library, and %d need one", sure, refused)
	}
}
