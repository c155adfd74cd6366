package servererr

import "regexp"

// A GoTypeCause says why controller-tools derives no schema from a Go type.
type GoTypeCause int

// The causes that crdsmith tells apart.
const (
	GoOther         GoTypeCause = iota
	GoTextMarshaler             // a TextMarshaler that is no string, or a map key that is neither
	GoFloat                     // a float, without allowDangerousTypes
	GoGeneric                   // an instance of a generic type
	GoUnsupported               // an interface, channel, function, inline struct, ...
)

// The first pattern that matches decides. The test is in internal/gen, which
// links controller-tools.
var goTypePatterns = []struct {
	cause   GoTypeCause
	pattern *regexp.Regexp
}{
	{GoTextMarshaler, regexp.MustCompile(`^"[^"]+" implements encoding\.TextMarshaler but schema type is not string: `)},
	{GoTextMarshaler, regexp.MustCompile(`^map keys must be strings or implement encoding\.TextMarshaler, not `)},
	{GoFloat, regexp.MustCompile(`^found float, the usage of which is highly discouraged`)},
	{GoGeneric, regexp.MustCompile(`^unsupported AST kind \*ast\.Index(List)?Expr$`)},
	{GoUnsupported, regexp.MustCompile(`^unsupported (AST kind|type) `)},
	{GoUnsupported, regexp.MustCompile(`^(cannot generate schema for \S+; )?interface type is not supported `)},
	{GoUnsupported, regexp.MustCompile(`^not a supported map value type: `)},
	{GoUnsupported, regexp.MustCompile(`^inline struct types are not supported`)},
}

// GoTypeCauseOf reads the message of an error that controller-tools added to a package.
func GoTypeCauseOf(message string) GoTypeCause {
	for _, known := range goTypePatterns {
		if known.pattern.MatchString(message) {
			return known.cause
		}
	}
	return GoOther
}
