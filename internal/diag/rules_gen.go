package diag

// Rules about the Go types that CRDs are generated from.
var (
	GoType = define(OnGo, "go-type",
		"A Go type cannot be turned into a schema.",
		"controller-tools refuses floats, interfaces, fields without a JSON tag and markers that do not suit their type. `+crdsmith:schema` gives a field or type a schema of your own.")
	GoMarker = define(OnGo, "go-marker",
		"A marker is invalid, misplaced or repeated.",
		"The YAML of a `+crdsmith:` marker goes in backquotes, on one line. `crdsmith gen --markers` lists each marker's arguments.")
	UnknownMarker = define(OnGo, "unknown-marker",
		"A `+kubebuilder:` or `+crdsmith:` marker does not exist.",
		"controller-gen passes over it, so the constraint is silently missing. It is an error if it is crdsmith's or close to a known marker, and a warning otherwise. Markers of other generators are left alone. `--ignore unknown-marker` passes over all.")
	Recursion = define(OnGo, "recursion",
		"A Go type contains itself.",
		"A CRD has no references, so its schema would have no end. `+crdsmith:recursionDepth=N` on a type of the cycle unrolls N levels, and preserves what lies deeper without checking it.")
	Overlay = define(OnGo, "overlay",
		"An overlay does not fit its type.",
		"An overlay only tightens. It cannot name a field that the type lacks, give another type or a default, allow more, or leave no value possible.")
)
