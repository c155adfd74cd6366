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
		"A marker does not exist, or is nearly one that does.",
		"controller-gen passes over it, so the constraint is silently missing. It is an error if it is crdsmith's or, in a run that makes only CRDs, close to a known `+kubebuilder:` marker. Otherwise it is a warning. Markers of other tools are left alone. `--ignore unknown-marker` passes over all.")
	GoQuotes = define(OnGo, "go-quotes",
		"The argument of a marker is in single quotes.",
		"controller-tools knows double quotes and backquotes, and keeps single ones as part of the value.")
	GoEnum = define(OnGo, "go-enum",
		"An enum in Go does not reach the CRD.",
		"controller-gen passes over `+enum`, and over the enum of a field whose type has one too. `crdsmith gen PACKAGES` applies both.")
	OmittedZero = define(OnGo, "omitted-zero",
		"A Go client cannot override a default with `false` or `0`.",
		"`omitempty` and `omitzero` leave the value out of the request, so the server applies the default. A controller that updates the object also resets the field. A pointer tells the zero from no value.")
	Undecodable = define(OnGo, "undecodable",
		"The schema accepts a value that the Go type cannot hold.",
		"One such object makes every typed list of the kind fail, so the controller's informer stops. This covers small and unsigned integers, durations and times. The status is left out, since the controller writes it.")
	UnknownResource = define(OnGo, "unknown-resource",
		"A role or webhook names a misspelt resource of the project's own groups.",
		"A server accepts any name there, so the permission or the webhook is silently missing.")
	Target = define(OnGo, "target",
		"`--kubernetes` removed or changed something that a release lacks.",
		"The CRD then accepts or stores other objects than the Go code says.")
	Recursion = define(OnGo, "recursion",
		"A Go type contains itself.",
		"A CRD has no references, so its schema would have no end. `+crdsmith:recursionDepth=N` on a type of the cycle unrolls N levels, and preserves what lies deeper without checking it.")
	Overlay = define(OnGo, "overlay",
		"An overlay does not fit its type.",
		"An overlay only tightens. It cannot name a field that the type lacks, give another type or a default, allow more, or leave no value possible.")
)
