package lint

import (
	"fmt"
	"math"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// A suspect is a node that may accept no value. Only the release's validator can tell.
type suspect struct {
	schema crd.Schema
	node   *schema.Node
}

func isSuspect(n *schema.Node) bool {
	return !n.InJunctor && (len(oddBounds(n)) > 0 || hasConstrainedEnum(n))
}

func (s suspect) findings(b *release.Behavior) []diag.Finding {
	findings := unfitBounds(b, s.node)
	if len(findings) == 0 {
		findings = excludedEnum(b, s.node)
	}
	for i := range findings {
		findings[i] = s.schema.Finding(findings[i])
	}
	return findings
}

func noValue(n *schema.Node, keyword, format string, args ...any) diag.Finding {
	return diag.Warningf(diag.NoValue, n.Path().Key(keyword), "%s %s, so no value is accepted%s", n.Subject(), fmt.Sprintf(format, args...), consequence(n))
}

// consequence names the outermost value that cannot do without the node.
func consequence(n *schema.Node) string {
	outer := n
	for isNeeded(outer) {
		outer = outer.Parent
	}
	switch {
	case outer == n:
		return ""
	case outer.Parent == nil:
		return ", and since it is required, no object either"
	}
	return ", and since it is required, none of " + outer.Subject() + " either"
}

func isNeeded(n *schema.Node) bool {
	switch {
	case n.Nullable:
		return false
	case n.Keyword == schema.Properties:
		return slices.Contains(n.Parent.Required, n.Name)
	case n.Keyword == schema.Items:
		return n.Parent.MinItems != nil && *n.Parent.MinItems > 0
	}
	return false
}

type bound struct {
	keyword string
	value   float64
}

// oddBounds returns the bounds that may not fit the node's type or format.
func oddBounds(n *schema.Node) (bounds []bound) {
	add := func(keyword string, value *float64) {
		if value == nil {
			return
		}
		isOddInteger := n.Type == "integer" && (*value != math.Trunc(*value) || math.Abs(*value) > math.MaxInt32)
		isOddNumber := n.Type == "number" && math.Abs(*value) > math.MaxFloat32
		if isOddInteger || isOddNumber {
			bounds = append(bounds, bound{keyword, *value})
		}
	}
	add("minimum", n.Minimum)
	add("maximum", n.Maximum)
	add("multipleOf", n.MultipleOf)
	return bounds
}

func unfitBounds(b *release.Behavior, n *schema.Node) (findings []diag.Finding) {
	for _, odd := range oddBounds(n) {
		probe := &schema.Props{Type: n.Type, Format: n.Format, Maximum: &odd.value}
		for _, fault := range crd.ValidatorOn(b, probe).Validate(int64(0), nil) {
			number, isRange := servererr.ReadRange(fault.Err)
			if !isRange || !number.InSchema {
				continue
			}
			room, repair := "the format "+number.Format, "remove the "+odd.keyword+", or bring it within that range"
			if number.Format == "" {
				room = "a 64-bit integer"
			}
			switch {
			case odd.value != math.Trunc(odd.value):
				room, repair = "an integer", "make it a whole number, or use the type number"
			case number.Format == "float":
				repair = "use the format double"
			case number.Format == "int32" && math.Abs(odd.value) < math.MaxInt64:
				repair = "use the format int64, which in Go is the type int64"
			}
			finding := noValue(n, odd.keyword, "has the %s %s, which from Kubernetes %s on must fit %s", odd.keyword, prose.Value(odd.value), release.NumberRanges.Since(), room)
			findings = append(findings, finding.WithRepair("%s", repair))
		}
	}
	return findings
}

// enumOf returns an enum that every value of the node must be in.
func enumOf(n *schema.Node) (keyword string, values []any) {
	holder, keyword := n.Props, "enum"
	for i := 0; len(holder.Enum) == 0 && i < len(n.AllOf); i++ {
		holder, keyword = &n.AllOf[i], schema.AllOf
	}
	for _, value := range holder.Enum {
		values = append(values, value)
	}
	return keyword, values
}

func hasConstrainedEnum(n *schema.Node) bool {
	if len(n.Enum) == 0 && len(n.AllOf) == 0 || n.Type == "object" || n.Type == "array" {
		return false
	}
	hasBound := n.Minimum != nil || n.Maximum != nil || n.MultipleOf != nil || n.MinLength != nil || n.MaxLength != nil
	hasJunctor := len(n.AllOf)+len(n.AnyOf)+len(n.OneOf) > 0 || n.Not != nil
	return hasBound || hasJunctor || n.Pattern != "" || n.Format != ""
}

func excludedEnum(b *release.Behavior, n *schema.Node) []diag.Finding {
	keyword, values := enumOf(n)
	if len(values) == 0 || !hasConstrainedEnum(n) || mistypedEnum(n) != nil {
		return nil
	}
	rest := *n.Props
	rest.Enum = nil // its own values are in it, and to look each up would take quadratic time
	validator := crd.ValidatorOn(b, &rest)
	passes := func(value any) bool { return value != nil && len(validator.Validate(value, nil)) == 0 }
	if slices.ContainsFunc(values, passes) {
		return nil
	}
	return []diag.Finding{noValue(n, keyword, "has an enum of which each value fails its other checks").WithRepair("correct the enum or those checks")}
}

// emptyRange finds bounds that leave no number, although they are not crossed on the node itself.
func emptyRange(n *schema.Node) []diag.Finding {
	if n.InJunctor || n.Type != "integer" && n.Type != "number" {
		return nil
	}
	if n.MultipleOf != nil && *n.MultipleOf <= 0 {
		return []diag.Finding{noValue(n, "multipleOf", "has a multipleOf that is not positive").WithRepair("correct or remove it")}
	}
	if crossedBounds(n, "minimum", n.Minimum, "maximum", n.Maximum) != nil {
		return nil
	}
	low, high := tightestBounds(n)
	if low <= high && !lacksMultiple(n, low, high) {
		return nil
	}
	keyword := "minimum"
	if n.Minimum == nil {
		keyword = schema.AllOf
	}
	wanted := n.Type
	if low <= high {
		keyword, wanted = "multipleOf", "multiple of "+prose.Value(*n.MultipleOf)
	}
	return []diag.Finding{noValue(n, keyword, "has no %s between its minimum and its maximum", wanted).WithRepair("widen the range")}
}

// tightestBounds returns the least and greatest value that the node and its allOf allow.
func tightestBounds(n *schema.Node) (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	// next steps over an exclusive bound.
	next := func(value, direction float64) float64 {
		if n.Type == "integer" && value == math.Trunc(value) {
			return value + direction
		}
		return math.Nextafter(value, math.Inf(int(direction)))
	}
	narrow := func(part *schema.Props) {
		switch {
		case part.Minimum == nil:
		case part.ExclusiveMinimum:
			low = max(low, next(*part.Minimum, 1))
		default:
			low = max(low, *part.Minimum)
		}
		switch {
		case part.Maximum == nil:
		case part.ExclusiveMaximum:
			high = min(high, next(*part.Maximum, -1))
		default:
			high = min(high, *part.Maximum)
		}
	}
	narrow(n.Props)
	for i := range n.AllOf {
		narrow(&n.AllOf[i])
	}
	return low, high
}

// lacksMultiple looks only at whole factors, since the server rounds with others.
func lacksMultiple(n *schema.Node, low, high float64) bool {
	if n.MultipleOf == nil || *n.MultipleOf != math.Trunc(*n.MultipleOf) {
		return false
	}
	factor := *n.MultipleOf
	return math.Ceil(low/factor)*factor > high
}

// impossibleCount finds a limit on fields or items that the other keywords cannot meet.
func impossibleCount(n *schema.Node, prunes bool) []diag.Finding {
	if n.InJunctor {
		return nil
	}
	if n.MaxProperties != nil {
		required := len(slices.Compact(slices.Sorted(slices.Values(n.Required))))
		if n.Type == "object" && int64(required) > *n.MaxProperties {
			return []diag.Finding{noValue(n, "maxProperties", "requires %s and allows %d", prose.Count(required, "field"), *n.MaxProperties).
				WithRepair("raise maxProperties, or require fewer fields")}
		}
	}
	if n.MinProperties != nil && *n.MinProperties > int64(len(n.Properties)) {
		isResource := n.Parent == nil || n.XEmbeddedResource || n.Name == "metadata"
		if prunes && n.Type == "object" && n.AdditionalProperties == nil && !isResource && !keepsUnknown(n) {
			return []diag.Finding{noValue(n, "minProperties", "needs %s and declares %d", prose.Count(int(*n.MinProperties), "field"), len(n.Properties)).
				WithRepair("lower minProperties, or declare more fields")}
		}
	}
	return nil
}
