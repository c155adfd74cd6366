package diag

// Rules about mistakes in an API that a server accepts. gen always applies them, and check does with --review.
var (
	OptionalImmutable = define(OnMistakes, "optional-immutable",
		"`self == oldSelf` is on a field that can be removed.",
		"A transition rule runs only if the field is in both objects, so a user can remove it and then set another value. The warning shows an object for which the write path accepts both updates. In Go, `+k8s:immutable` writes the rule for the parent too.")
	MissingHas = define(OnMistakes, "missing-has",
		"A CEL rule reads an optional field without `has()`.",
		"An object without the field is refused with `no such key`, whatever the rule was meant to say. The warning shows such an object, which passes all other checks.")
	ConstantRule = define(OnMistakes, "constant-rule",
		"A CEL rule, or a comparison in it, always has the same outcome.",
		"The solver has proved that the rule can never fail, or never hold, in any place that has it. Or the rule compares a field with a misspelling of a value of its enum. The rule `false` is left alone.")
	NoConversion = define(OnMistakes, "no-conversion",
		"Two served versions have different fields, and nothing converts between them.",
		"Without a webhook the server only changes `apiVersion`, and prunes the fields that the other version lacks. gen is silent if the Go types have conversion methods or functions, since projects add the webhook with a patch.")
)
