package helm

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A valuesSchema is a chart's values.schema.json.
type valuesSchema struct {
	file     *tree.File
	compiled *jsonschema.Schema // nil if it cannot be used
	fault    *diag.Finding
}

// permissive stands for each schema that would have to be downloaded.
type permissive struct{}

func (permissive) Load(string) (any, error) { return true, nil }

func compileSchema(file *tree.File, text []byte) *valuesSchema {
	s := &valuesSchema{file: file}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		s.fault = cmp.Or(trace.SyntaxError(file), new(trace.Errorf(file.Start().WithoutLine(), "Helm cannot read this schema: %v", err)))
		return s
	}
	const address = "file:///values.schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(permissive{})
	_ = compiler.AddResource(address, withoutRemoteReferences(document)) // the address is new
	s.compiled, err = compiler.Compile(address)
	if err != nil {
		s.fault = new(trace.Errorf(file.Start().WithoutLine(), "Helm refuses this schema: %s", strings.Join(strings.Fields(err.Error()), " ")))
	}
	return s
}

// withoutRemoteReferences lets any value pass where a schema refers to another document.
func withoutRemoteReferences(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if reference, isText := value["$ref"].(string); isText && !strings.HasPrefix(reference, "#") {
			delete(value, "$ref")
		}
		for _, child := range value {
			withoutRemoteReferences(child)
		}
	case []any:
		for _, item := range value {
			withoutRemoteReferences(item)
		}
	}
	return value
}

// validate checks the values of a chart and its subcharts. Errors come before reasons to skip.
func (r *rendering) validate(c *chart.Chart, at diag.Path) (faults []diag.Finding) {
	eachChart(c, at, func(c *chart.Chart, at diag.Path) {
		values, _ := at.In(r.values)
		switch schema := r.partOf(c).schema(); {
		case schema == nil || values == nil:
		case schema.fault != nil:
			faults = append(faults, *schema.fault)
		default:
			if invalid, found := errors.AsType[*jsonschema.ValidationError](schema.compiled.Validate(values)); found {
				faults = append(faults, r.schemaFaults(schema, at, invalid)...)
			}
		}
	})
	diag.Sort(faults)
	if diag.FirstError(faults) != nil {
		return slices.DeleteFunc(faults, func(f diag.Finding) bool { return f.Severity != diag.Error })
	}
	return faults[:min(len(faults), 1)]
}

var english = message.NewPrinter(language.English)

func (r *rendering) schemaFaults(schema *valuesSchema, at diag.Path, invalid *jsonschema.ValidationError) (faults []diag.Finding) {
	switch invalid.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range invalid.Causes {
			faults = append(faults, r.schemaFaults(schema, at, cause)...)
		}
		return faults
	}
	q := source.Query{Path: r.pathOf(at, invalid.InstanceLocation)}
	value, _ := q.Path.In(r.values)
	if strings.Contains(trace.Spell(value), "${") {
		return nil // a variable that nothing defines
	}
	name := cmp.Or(q.Path.String(), "the values")
	if extra, isExtra := invalid.ErrorKind.(*kind.AdditionalProperties); isExtra {
		slices.Sort(extra.Properties)
		q = source.Query{Path: q.Path.Key(extra.Properties[0]), Anchor: diag.AtKey}
	}
	reason := invalid.ErrorKind.LocalizedString(english)
	place, found := r.traceValue(q)
	if !found {
		place = schema.file.Start().WithoutLine()
	}
	_, isMissing := invalid.ErrorKind.(*kind.Required)
	isDefault := place.Rank <= 1
	if isMissing || isDefault && (value == nil || value == "") {
		return []diag.Finding{trace.Skipf(place, "the chart's schema demands a value for %s: %s", name, reason).WithRepair(giveValues)}
	}
	return []diag.Finding{trace.Errorf(place, "the chart's values.schema.json refuses %s: %s", name, reason)}
}

// pathOf tells the indexes from the keys in a JSON pointer's tokens.
func (r *rendering) pathOf(path diag.Path, tokens []string) diag.Path {
	for _, token := range tokens {
		parent, _ := path.In(r.values)
		index, err := strconv.Atoi(token)
		if _, isList := parent.([]any); isList && err == nil {
			path = path.Index(index)
		} else {
			path = path.Key(token)
		}
	}
	return path
}
