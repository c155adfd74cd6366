package diag

// An Effect says what a repair does to the objects that a CRD accepts.
type Effect string

// The effects.
const (
	Same      Effect = "fixed"
	Loosened  Effect = "loosened"
	Tightened Effect = "tightened"
	Changed   Effect = "changed" // in either direction, or in what is stored
	Kept      Effect = "kept"    // a field that an example uses
)

// A Repair is one change to a CRD, at its place in the file as it was.
type Repair struct {
	File         string
	Line, Column int
	Effect       Effect
	Message      string
}
