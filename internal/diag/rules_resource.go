package diag

// Rules about an object on its way into storage.
var (
	UnknownField = define(OnResources, "unknown-field",
		"The schema does not declare this field.",
		"With `--validate strict` the server refuses the object. With `warn` or `ignore` it drops the field. To keep fields that a schema does not name, set `x-kubernetes-preserve-unknown-fields: true` on their parent.")
	WrongType = define(OnResources, "wrong-type",
		"A value has the wrong type.",
		"kubectl reads YAML 1.1, where unquoted `no`, `on` and `y` are booleans, `0644` is an octal number and `1.10` is the number 1.1. Quote such a value to make it a string.")
	Required = define(OnResources, "required",
		"A required field is missing.",
		"A null counts as missing unless the field is `nullable`, because the server drops it first. A default satisfies the requirement.")
	Enum = define(OnResources, "enum",
		"A value is not among the allowed ones.",
		"The comparison is exact, including case.")
	Pattern = define(OnResources, "pattern",
		"A string does not match its pattern.",
		"Patterns are Go regular expressions (RE2), and match anywhere in the string unless they are anchored.")
	Format = define(OnResources, "format",
		"A value does not have its format.",
		"The server checks a fixed list of string formats, such as `date-time`, `duration`, `uri` and `cidr`. From 1.36 it also checks the ranges of `int32` and `float`.")
	Range = define(OnResources, "range",
		"A number is out of range.",
		"The value breaks `minimum`, `maximum` or `multipleOf`.")
	Length = define(OnResources, "length",
		"A string, list or map is too long or too short.",
		"The value breaks `minLength`, `maxLength`, `minItems`, `maxItems`, `minProperties` or `maxProperties`. Lengths of strings count Unicode code points.")
	Junctor = define(OnResources, "junctor",
		"A value fails `allOf`, `anyOf`, `oneOf` or `not`.",
		"When no alternative matches, the server also reports the faults against the one that came closest. Satisfying any other alternative is as good.")
	DuplicateItem = define(OnResources, "duplicate-item",
		"A set or map list holds an item twice.",
		"Items of a list with `x-kubernetes-list-type: set` must differ. With `map` their keys must differ, after defaults are filled in.")
	Metadata = define(OnResources, "metadata",
		"A name, label, annotation or other metadata is invalid.",
		"The server checks `metadata` by its own rules, whatever the schema says. A name is a lower-case DNS subdomain, a label value has at most 63 characters, and all annotations together have at most 256 KiB.")
	EmbeddedResource = define(OnResources, "embedded-resource",
		"An embedded object is not a valid Kubernetes object.",
		"Under `x-kubernetes-embedded-resource`, a value needs `apiVersion` and `kind`, and its `metadata` must be valid. It needs no name.")
	Scale = define(OnResources, "scale",
		"A field behind the scale subresource is invalid.",
		"Replica counts are integers from 0 to 2147483647, and the label selector is a string, whatever the schema says.")
	CELRule = define(OnResources, "cel-rule",
		"A value fails a CEL rule of the CRD.",
		"The finding also points at the rule. A rule that reads `oldSelf` runs only on an update (`--old`), unless it sets `optionalOldSelf`. A rule that cannot be evaluated, for example because it reads an absent field, fails too.")
	CELBudget = define(OnResources, "cel-budget",
		"CEL rules ran out of budget on this object.",
		"One evaluation may cost 1,000,000 units, and all evaluations on an object 10,000,000. Make the lists or strings that the rule reads smaller, or the rule cheaper.")
	CELNotRun = define(OnResources, "cel-not-run",
		"The CEL rules were not run.",
		"The server skips all rules while an object has a wrong type, a missing field, a value outside its enum, or a string or list that is too long. Repair those and check again.")
	Ratcheted = define(OnResources, "ratcheted",
		"An unchanged value fails a CEL rule, or the schema of a fetched CRD.",
		"An update may keep a value that a rule now forbids, as long as the value does not change. The server warns, and refuses the value in a new object.")
	DeprecatedVersion = define(OnResources, "deprecated-version",
		"The CRD marks this version as deprecated.",
		"The server accepts the object and sends a warning. Move to the version that the warning names.")
	FinalizerName = define(OnResources, "finalizer-name",
		"A finalizer name has no domain and path.",
		"The server warns, because another controller may pick the same name. Use a name such as `example.com/cleanup`.")
	StorageLoss = define(OnResources, "storage-loss",
		"The storage version has no place for this field.",
		"The object is written in one version and stored in another. Without a conversion webhook the server only changes `apiVersion`, then prunes by the storage version's schema, and says nothing. Declare the field in the storage version too.")
)
