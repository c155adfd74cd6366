package logic

import (
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"k8s.io/kube-openapi/pkg/validation/validate"
)

// An atom is a condition with no parts. It is false for values that are not of
// its kinds, and holds is called only for those that are.
type atom interface {
	kinds() Kind
	holds(value any) bool
}

type isKind Kind

// Is holds for values of the kinds.
func Is(kinds Kind) *Formula { return &Formula{atom: isKind(kinds)} }

func (a isKind) kinds() Kind  { return Kind(a) }
func (isKind) holds(any) bool { return true }

type among struct {
	values  []any
	indexes map[any]int // by identity; an index past values belongs to a larger set
	kind    Kind
}

// with returns the set with one more value, which must not be an object.
// The two sets share indexes, so only the result may be extended further.
func (a among) with(value any) among {
	if _, known := a.indexes[identity(value)]; !known {
		a.indexes[identity(value)] = len(a.values)
		a.values = append(a.values, value)
		a.kind |= KindOf(value)
	}
	return a
}

// Among holds for the given values.
func Among(values ...any) *Formula {
	a := among{indexes: make(map[any]int, len(values))}
	var objects []*Formula
	for _, value := range values {
		if object, isObject := value.(map[string]any); isObject {
			names := slices.Sorted(maps.Keys(object))
			objects = append(objects, And(Is(Object), sameAt(names, object), Not(Other(names, True))))
			continue
		}
		if x, isFloat := value.(float64); isFloat {
			value = fromFloat(x)
		}
		a = a.with(value)
	}
	if len(a.values) == 0 {
		return Or(objects...)
	}
	return Or(append(objects, &Formula{atom: &a})...)
}

// sameAt holds for objects that agree with the given one in the named fields.
func sameAt(names []string, object map[string]any) *Formula {
	parts := make([]*Formula, len(names))
	for i, name := range names {
		if value, found := object[name]; found {
			parts[i] = Field(name, Among(value))
		} else {
			parts[i] = Not(Has(name))
		}
	}
	return And(parts...)
}

func (a *among) kinds() Kind { return a.kind }

func (a *among) holds(value any) bool {
	i, known := a.indexes[identity(value)]
	return known && i < len(a.values)
}

type encoded string

// identity returns a map key that is equal for equal JSON values.
func identity(value any) any {
	if KindOf(value)&(List|Object) == 0 {
		return value
	}
	text, _ := json.Marshal(value) // JSON values always encode
	return encoded(text)
}

// fromFloat returns a number as it is decoded from JSON.
func fromFloat(x float64) any {
	if x == math.Trunc(x) && x >= math.MinInt64 && x < math.MaxInt64 {
		return int64(x)
	}
	return x
}

type bound struct {
	limit  float64
	strict bool
}

// AtLeast holds for numbers from the limit on.
func AtLeast(limit float64) *Formula { return &Formula{atom: bound{limit: limit}} }

// Above holds for numbers past the limit.
func Above(limit float64) *Formula { return &Formula{atom: bound{limit: limit, strict: true}} }

func (bound) kinds() Kind { return Number }

func (a bound) holds(value any) bool {
	if n, isInteger := value.(int64); isInteger {
		least, exists := a.leastInteger()
		return exists && n >= least
	}
	x := value.(float64)
	return x > a.limit || x == a.limit && !a.strict
}

func (a bound) leastInteger() (least int64, exists bool) {
	switch {
	case a.limit >= math.MaxInt64:
		return 0, false
	case a.limit < math.MinInt64:
		return math.MinInt64, true
	case a.strict:
		return int64(math.Floor(a.limit)) + 1, true
	}
	return int64(math.Ceil(a.limit)), true
}

type multiple float64

// MultipleOf holds for multiples of a positive factor. For integers, the factor must be one too.
func MultipleOf(factor float64) *Formula { return &Formula{atom: multiple(factor)} }

func (multiple) kinds() Kind { return Number }

func (a multiple) holds(value any) bool {
	return validate.MultipleOfNativeType("", "", value, float64(a)) == nil
}

// divides compares the factors as the decimals that they were written as.
func (a multiple) divides(other multiple) bool {
	exact := func(m multiple) *big.Rat {
		text, _ := json.Marshal(m)
		r, _ := new(big.Rat).SetString(string(text))
		return r
	}
	return new(big.Rat).Quo(exact(other), exact(a)).IsInt()
}

type size int

// SizeAtLeast holds for strings, lists and objects with so many characters, items or fields.
func SizeAtLeast(n int64) *Formula { return &Formula{atom: size(min(max(n, 0), math.MaxInt32))} }

func (size) kinds() Kind { return String | List | Object }

func (a size) holds(value any) bool {
	switch value := value.(type) {
	case string:
		return utf8.RuneCountInString(value) >= int(a)
	case []any:
		return len(value) >= int(a)
	}
	return len(value.(map[string]any)) >= int(a)
}

type match struct {
	pattern  string
	compiled func() (*regexp.Regexp, error)
}

// Matches holds for strings in which the pattern matches.
func Matches(pattern string) *Formula {
	compile := sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(pattern) })
	return &Formula{atom: &match{pattern: pattern, compiled: compile}}
}

func (*match) kinds() Kind { return String }

func (a *match) holds(value any) bool {
	compiled, err := a.compiled()
	return err == nil && compiled.MatchString(value.(string))
}

type field struct {
	name  string
	value *Formula
}

// Field holds for objects that have the field, with a value that meets f.
func Field(name string, f *Formula) *Formula { return exists(field{name, f}, f) }

// Has holds for objects that have the field.
func Has(name string) *Formula { return Field(name, True) }

// exists returns an atom that asks for a child which meets inner, or False if none can.
func exists(a atom, inner *Formula) *Formula {
	if inner == False {
		return False
	}
	return &Formula{atom: a}
}

func (field) kinds() Kind { return Object }

func (a field) holds(value any) bool {
	child, found := value.(map[string]any)[a.name]
	return found && a.value.Holds(child)
}

type other struct {
	except []string // sorted
	value  *Formula
}

// Other holds for objects with some field, not of the sorted names, that meets f.
func Other(except []string, f *Formula) *Formula { return exists(&other{except, f}, f) }

func (*other) kinds() Kind { return Object }

func (a *other) covers(name string) bool {
	_, excepted := slices.BinarySearch(a.except, name)
	return !excepted
}

func (a *other) holds(value any) bool {
	for name, child := range value.(map[string]any) {
		if a.covers(name) && a.value.Holds(child) {
			return true
		}
	}
	return false
}

type key struct{ name *Formula }

// Key holds for objects with some field whose name meets f.
func Key(f *Formula) *Formula { return exists(key{f}, f) }

func (key) kinds() Kind { return Object }

func (a key) holds(value any) bool {
	for name := range value.(map[string]any) {
		if a.name.Holds(name) {
			return true
		}
	}
	return false
}

type item struct{ value *Formula }

// Item holds for lists with some item that meets f.
func Item(f *Formula) *Formula { return exists(item{f}, f) }

func (item) kinds() Kind { return List }

func (a item) holds(value any) bool { return slices.ContainsFunc(value.([]any), a.value.Holds) }

type several struct {
	count int
	value *Formula
}

// Items holds for lists in which at least so many items meet f.
func Items(count int64, f *Formula) *Formula {
	switch {
	case count <= 0:
		return Is(List)
	case count == 1:
		return Item(f)
	}
	return exists(several{int(min(count, math.MaxInt32)), f}, f)
}

func (several) kinds() Kind { return List }

func (a several) holds(value any) bool { return a.lacking(value.([]any)) <= 0 }

// lacking returns how many more items must meet the formula.
func (a several) lacking(items []any) int {
	lacking := a.count
	for _, element := range items {
		if a.value.Holds(element) {
			lacking--
		}
	}
	return lacking
}

type distinct struct{ keys []string }

// Distinct holds for lists whose items differ in the keys or, without any, at all.
func Distinct(keys ...string) *Formula { return &Formula{atom: &distinct{keys}} }

func (*distinct) kinds() Kind { return List }

func (a *distinct) holds(value any) bool {
	seen := map[any]bool{}
	for _, element := range value.([]any) {
		if object, _ := element.(map[string]any); len(a.keys) > 0 {
			keyed := map[string]any{}
			maps.Copy(keyed, object)
			maps.DeleteFunc(keyed, func(name string, _ any) bool { return !slices.Contains(a.keys, name) })
			element = keyed
		}
		if seen[identity(element)] {
			return false
		}
		seen[identity(element)] = true
	}
	return true
}

// implies reports whether items that differ in a's keys also differ in b's.
func (a *distinct) implies(b *distinct) bool {
	if len(b.keys) == 0 {
		return true
	}
	isMissingFromB := func(key string) bool { return !slices.Contains(b.keys, key) }
	return len(a.keys) > 0 && !slices.ContainsFunc(a.keys, isMissingFromB)
}
