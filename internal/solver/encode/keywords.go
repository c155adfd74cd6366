package encode

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A Check is one keyword of a node that can refuse a value. Its formula does not apply to null.
type Check struct {
	Keyword string
	// Text is the keyword's value, spelt so that order and wording make no difference.
	Text    string
	Limit   float64 // of a bound
	Field   string  // that is required
	At      diag.Path
	Formula *logic.Formula
}

// Checks lists the node's own checks, without its rules and what its children check.
func (n *Node) Checks() []Check {
	if n.checks == nil {
		n.checks = slices.Concat([]Check{}, checksOf(n.Props, n), n.listChecks(), n.resourceChecks())
	}
	return n.checks
}

type checkList []Check

func (l *checkList) add(keyword, text string, f *logic.Formula) *Check {
	*l = append(*l, Check{Keyword: keyword, Text: text, At: diag.Keys(keyword), Formula: f})
	return &(*l)[len(*l)-1]
}

// JSONText spells a JSON value, alike for equal ones.
func JSONText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // JSON values always encode
	return strings.TrimSpace(text.String())
}

// checksOf reads a node's schema, or a branch of a junctor that applies to the node.
func checksOf(s *schema.Props, n *Node) (l checkList) {
	if s.XIntOrString {
		l.add("type", "int-or-string", logic.Is(kindsOf(s))).At = diag.Keys(schema.IntOrString)
	} else if s.Type != "" {
		l.add("type", s.Type, logic.Is(n.kindsIn(s)))
	}
	if len(s.Enum) > 0 {
		l.addEnum(s, n)
	}
	if s.Format != "" {
		l.add("format", s.Format, formatFormula(s, n))
	}
	l.addNumberChecks(s, n)
	l.addSizes("Length", logic.String, s.MinLength, s.MaxLength, 0)
	l.addSizes("Items", logic.List, s.MinItems, s.MaxItems, 0)
	l.addSizes("Properties", logic.Object, s.MinProperties, s.MaxProperties, n.gainedCount())
	if s.Pattern != "" {
		l.add("pattern", s.Pattern, logic.When(logic.String, logic.Matches(s.Pattern)))
	}
	listed := map[string]bool{}
	for i, name := range s.Required {
		if !listed[name] {
			listed[name] = true
			check := l.add("required", name, logic.When(logic.Object, n.Having(name, logic.True)))
			check.Field, check.At = name, check.At.Index(i)
		}
	}
	if more := s.AdditionalProperties; more != nil && !more.Allows && more.Schema == nil {
		l.add(schema.AdditionalProperties, "false", logic.Not(logic.Other(slices.Sorted(maps.Keys(s.Properties)), logic.True)))
	}
	l.addJunctor(schema.AllOf, s.AllOf, n, logic.And)
	l.addJunctor(schema.AnyOf, s.AnyOf, n, logic.Or)
	l.addJunctor(schema.OneOf, s.OneOf, n, logic.ExactlyOne)
	if s.Not != nil {
		f, text := branch(s.Not, n)
		l.add(schema.Not, text, logic.Not(f))
	}
	return l
}

// Kinds returns the kinds of values, null aside, that the node's type allows.
func (n *Node) Kinds() logic.Kind { return n.kindsIn(n.Props) }

func kindsOf(s *schema.Props) logic.Kind {
	if s.XIntOrString {
		return logic.Integer | logic.String
	}
	return kindsByType[s.Type]
}

var kindsByType = map[string]logic.Kind{
	"": logic.AnyKind &^ logic.Null, "array": logic.List, "boolean": logic.Boolean,
	"integer": logic.Integer, "number": logic.Number, "object": logic.Object, "string": logic.String,
}

func (l *checkList) addEnum(s *schema.Props, n *Node) {
	var values []any
	var texts []string
	var options []*logic.Formula
	for _, value := range s.Enum {
		texts = append(texts, JSONText(value))
		if value != nil {
			values = append(values, value)
			options = append(options, converted(value, kindsOf(s)))
		}
	}
	slices.Sort(texts)
	text := "[" + strings.Join(slices.Compact(texts), ", ") + "]"
	listed := logic.Or(logic.Among(values...), logic.Or(options...))
	f := listed
	if n.changedInput().gainsDefault {
		// The enum sees the stored value with the new defaults.
		f = logic.Passes(logic.Predicate{
			Name:  "defaulted in " + text,
			Reads: [][]string{nil},
			Holds: func(value any) bool { return listed.Holds(n.WithDefaults(value)) },
		})
	}
	l.add("enum", text, f)
}

// converted holds for the other values that the validator takes for one in an
// enum, because it converts them as Go does: 1.5 for 1, and 65 for "A".
func converted(listed any, kinds logic.Kind) *logic.Formula {
	switch listed := listed.(type) {
	case int64:
		low, high := float64(listed), float64(listed)
		if listed <= 0 {
			low--
		}
		if listed >= 0 {
			high++
		}
		return logic.And(logic.If(kinds&logic.Fraction != 0), logic.Is(logic.Fraction), logic.Above(low), logic.Not(logic.AtLeast(high)))
	case string:
		r, length := utf8.DecodeRuneInString(listed)
		isOneRune := length == len(listed) && r != utf8.RuneError
		if isOneRune && kinds&logic.Integer != 0 {
			return logic.Among(int64(r))
		}
	}
	return logic.False
}

// addSizes adds a pair such as minItems and maxItems. gained counts the fields that new defaults add.
func (l *checkList) addSizes(noun string, kind logic.Kind, least, most *int64, gained int64) {
	if least != nil {
		l.add("min"+noun, JSONText(least), logic.When(kind, logic.SizeAtLeast(*least-gained))).Limit = float64(*least)
	}
	if most != nil {
		isTooLarge := logic.SizeAtLeast(min(*most, math.MaxInt32) - gained + 1)
		l.add("max"+noun, JSONText(most), logic.When(kind, logic.Not(isTooLarge))).Limit = float64(*most)
	}
}

func (l *checkList) addNumberChecks(s *schema.Props, n *Node) {
	add := func(keyword string, limit *float64, suffix string, meets func(float64) *logic.Formula) {
		if limit == nil {
			return
		}
		// The validator truncates the limit to an integer when the value is one.
		f := logic.Or(
			logic.And(logic.Is(logic.Integer), meets(float64(int64(*limit)))),
			logic.And(logic.Is(logic.Fraction), meets(*limit)),
		)
		if n.has(release.NumberRanges) && !fitsType(s, *limit) {
			f = logic.False
		}
		l.add(keyword, JSONText(limit)+suffix, logic.When(logic.Number, f)).Limit = *limit
	}
	const exclusive = " (exclusive)"
	if s.ExclusiveMinimum {
		add("minimum", s.Minimum, exclusive, logic.Above)
	} else {
		add("minimum", s.Minimum, "", logic.AtLeast)
	}
	if s.ExclusiveMaximum {
		add("maximum", s.Maximum, exclusive, func(limit float64) *logic.Formula { return logic.Not(logic.AtLeast(limit)) })
	} else {
		add("maximum", s.Maximum, "", func(limit float64) *logic.Formula { return logic.Not(logic.Above(limit)) })
	}
	add("multipleOf", s.MultipleOf, "", func(factor float64) *logic.Formula {
		return logic.And(logic.If(factor > 0), logic.MultipleOf(factor))
	})
}

func (l *checkList) addJunctor(keyword string, branches []schema.Props, n *Node, join func(...*logic.Formula) *logic.Formula) {
	if len(branches) == 0 {
		return
	}
	formulas, texts := make([]*logic.Formula, len(branches)), make([]string, len(branches))
	for i := range branches {
		formulas[i], texts[i] = branch(&branches[i], n)
	}
	slices.Sort(texts)
	l.add(keyword, "["+strings.Join(texts, ", ")+"]", join(formulas...))
}

// branch encodes a schema inside allOf, anyOf, oneOf or not. Such a schema neither prunes nor defaults.
func branch(s *schema.Props, n *Node) (_ *logic.Formula, text string) {
	parts, texts := []*logic.Formula{logic.Not(logic.Is(logic.Null))}, []string{}
	for _, check := range checksOf(s, n) {
		parts = append(parts, check.Formula)
		texts = append(texts, check.Keyword+": "+JSONText(check.Text))
	}
	every := func(label string, child *schema.Props, node *Node, some func(*logic.Formula) *logic.Formula) {
		if child != nil {
			f, text := branch(child, node)
			parts = append(parts, logic.Not(some(logic.Not(f))))
			texts = append(texts, label+": "+text)
		}
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	for _, name := range names {
		every(JSONText(name), new(s.Properties[name]), n.Field(name), func(f *logic.Formula) *logic.Formula { return n.Having(name, f) })
	}
	every(schema.Items, schema.ItemsOf(s), n.Items(), logic.Item)
	every(schema.AdditionalProperties, schema.ValuesOf(s), n.Others(), func(f *logic.Formula) *logic.Formula { return logic.Other(names, f) })
	if s.Nullable {
		texts = append(texts, "nullable")
	}
	slices.Sort(texts)
	isAllowedNull := logic.And(logic.If(allowsNull(s)), logic.Is(logic.Null))
	return logic.Or(isAllowedNull, logic.And(parts...)), "{" + strings.Join(texts, ", ") + "}"
}

func listTypeOf(s *schema.Props) string {
	switch {
	case s.XListType == nil || *s.XListType == "atomic":
		return "atomic"
	case *s.XListType == "map":
		return "map by " + strings.Join(slices.Sorted(slices.Values(s.XListMapKeys)), ", ")
	}
	return *s.XListType
}

func (n *Node) listChecks() (l checkList) {
	text := listTypeOf(n.Props)
	if text == "atomic" {
		return nil
	}
	// A key that the old schema pruned has the same value in all stored items, so it tells none apart.
	keys := slices.DeleteFunc(slices.Clone(n.XListMapKeys), n.Items().isNew)
	f := logic.Distinct(keys...)
	if len(keys) == 0 && len(n.XListMapKeys) > 0 {
		f = logic.Not(logic.SizeAtLeast(2))
	}
	l.add(schema.ListType, text, logic.When(logic.List, f))
	return l
}
