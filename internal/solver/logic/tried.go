package logic

// Steps in the paths of a Test, besides the names of fields.
const (
	Each      = "*" // all items or values
	NoFurther = ""  // ends a path to a value of which nothing is read
)

// A Test is a condition that can only be tried. All that the solver knows of
// it is that tests of one name agree on a value or, if they ask whether
// something reaches a limit, that to reach one is to reach all lower ones.
type Test struct {
	Name     string
	Limit    float64
	IsStrict bool
	Holds    func(value any) bool
	// Hint, if set, says what would make a value pass that fails.
	Hint func(value any) *Formula
	// The search varies what the test reads, and draws on values near its constants.
	Reads     [][]string
	Constants []any
	Patterns  []string
}

// Passes holds for the values that pass the test.
func Passes(t Test) *Formula { return &Formula{atom: &t} }

func (t *Test) implies(other *Test) bool {
	return t.Name == other.Name && (t.Limit > other.Limit || t.Limit == other.Limit && (t.IsStrict || !other.IsStrict))
}

func (*Test) kinds() Kind            { return AnyKind }
func (t *Test) holds(value any) bool { return t.Holds(value) }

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
