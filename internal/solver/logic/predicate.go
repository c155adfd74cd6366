package logic

// Steps in the paths of a Predicate, besides the names of fields.
const (
	Each      = "*" // all items or values
	NoFurther = ""  // ends the path to a value whose content is not read
)

// A Predicate is a condition that the solver can evaluate, but not reason about.
// It assumes only that predicates of one name agree on every value.
//
// Predicates of one name may also compare the same quantity with different
// limits. Then one with a higher Limit implies one with a lower.
//
// Or they may derive the same string from the value, such as the scheme of a
// URL. Then each holds if there is such a string, and it meets their Result.
type Predicate struct {
	Name     string
	Limit    float64
	IsStrict bool
	Result   *Formula
	Holds    func(value any) bool
	// Source, if set, returns a formula for values from which a result is likely to be derived.
	Source func(result string) *Formula
	// Hint, if set, takes a value that fails and returns a formula that would repair it.
	Hint func(value any) *Formula
	// The sampler varies the fields in Reads, with values near Constants and Patterns.
	Reads     [][]string
	Constants []any
	Patterns  []string
}

// Passes holds for the values that pass the predicate.
func Passes(t Predicate) *Formula { return &Formula{atom: &t} }

func (t *Predicate) implies(other *Predicate) bool {
	if t.Name != other.Name || t.Result != other.Result {
		return false
	}
	if t.Limit == other.Limit {
		return t.IsStrict || !other.IsStrict
	}
	return t.Limit > other.Limit
}

func (*Predicate) kinds() Kind            { return AnyKind }
func (t *Predicate) holds(value any) bool { return t.Holds(value) }

type suggestion func(serial, length int) any

// Suggest always holds, and has the solver try a value first. Different
// serials should give different values, and a string should reach the length.
func Suggest(value func(serial, length int) any) *Formula { return &Formula{atom: suggestion(value)} }

// Prefer is Suggest for one value.
func Prefer(value any) *Formula {
	if x, isFloat := value.(float64); isFloat {
		value = fromFloat(x)
	}
	return Suggest(func(int, int) any { return value })
}

func (suggestion) kinds() Kind    { return AnyKind }
func (suggestion) holds(any) bool { return true }
