package diag

// Rules about the schemas in a CRD.
var (
	SchemaMissing = defineFixable(OnSchemas, "schema-missing",
		"A version has no schema.",
		"Every version of a v1 CRD needs `schema.openAPIV3Schema`. The smallest one that keeps everything is `{type: object, x-kubernetes-preserve-unknown-fields: true}`.")
	StructuralType = define(OnSchemas, "structural-type",
		"A type is missing or wrong.",
		"In a structural schema the root, each field and each list item has a `type`, so that the server can prune and default. Only nodes with `x-kubernetes-int-or-string` or `x-kubernetes-preserve-unknown-fields` may go without. The root is an object.")
	StructuralItems = defineFixable(OnSchemas, "structural-items",
		"An array has no `items`.",
		"An array needs one schema for all its items. For items of any shape, use `items: {x-kubernetes-preserve-unknown-fields: true}`.")
	StructuralIntOrString = defineFixable(OnSchemas, "structural-int-or-string",
		"An integer-or-string field is not declared as the server wants.",
		"Write `x-kubernetes-int-or-string: true` and no `type`. The only typed alternatives allowed beside it are exactly `anyOf: [{type: integer}, {type: string}]`, in that order.")
	StructuralJunctor = define(OnSchemas, "structural-junctor",
		"A junctor holds more than checks on values.",
		"Inside `allOf`, `anyOf`, `oneOf` and `not` there may be no `type`, `default`, `description`, `title`, `nullable`, `additionalProperties` or `x-kubernetes-*` extension, and no mention of `metadata`. Move these outside the junctor.")
	StructuralUndeclared = defineFixable(OnSchemas, "structural-undeclared",
		"A field appears only inside a junctor.",
		"Pruning does not look inside junctors, so each field or item that one mentions must also be declared outside it.")
	StructuralMetadata = define(OnSchemas, "structural-metadata",
		"The schema constrains `metadata`, `kind` or `apiVersion` in a way it may not.",
		"At the root, `metadata` may have `type: object` and limits on `name` and `generateName`, and nothing else, not even a description. `kind` and `apiVersion` are strings.")
	StructuralEmbedded = defineFixable(OnSchemas, "structural-embedded",
		"An embedded resource is declared wrongly.",
		"A node with `x-kubernetes-embedded-resource` has `type: object`, either `properties` or `x-kubernetes-preserve-unknown-fields`, and no `additionalProperties`.")
	StructuralAdditional = defineFixable(OnSchemas, "structural-additional-properties",
		"`additionalProperties` stands where it may not.",
		"An object is either a struct with `properties` or a map with `additionalProperties`, and the root is a struct. `additionalProperties: false` is never needed, since the server prunes.")
	SchemaKeyword = define(OnSchemas, "schema-keyword",
		"The schema uses a keyword or value that CRDs do not support.",
		"CRDs take a subset of OpenAPI 3.0. It lacks `$ref`, `$schema`, `id`, `definitions`, `dependencies`, `patternProperties`, `additionalItems`, `uniqueItems: true`, lists of types or item schemas, and `type: \"null\"`.")
	SchemaPattern = define(OnSchemas, "schema-pattern",
		"A pattern is not a Go regular expression.",
		"The server uses RE2, which has no lookahead, lookbehind or backreferences. A CEL rule or `not: {pattern: ...}` can often say the same.")
	SchemaDefault = define(OnSchemas, "schema-default",
		"A default is invalid.",
		"A default must pass the schema and the CEL rules of its own field, and hold no field that would be pruned. The root `metadata`, `kind` and `apiVersion` cannot have defaults.")
	SchemaListType = define(OnSchemas, "schema-list-type",
		"A list type or map type is declared wrongly.",
		"A `map` list has object items, and `x-kubernetes-list-map-keys` naming scalar fields that are required or have a default. A `set` has scalar or atomic items. Neither items nor keys may be nullable.")
	UnknownFormat = define(OnSchemas, "unknown-format",
		"The server does not know this format.",
		"It accepts the CRD, warns, and checks nothing. Use a known format, a pattern or a CEL rule.")
	SetOfObjects = define(OnSchemas, "set-of-objects",
		"A set has objects or arrays as items.",
		"Server-side apply and CEL rules cannot handle such a set, and the server warns from 1.37. Use `x-kubernetes-list-type: map` or `atomic`.")
	CELCompile = define(OnSchemas, "cel-compile",
		"A CEL expression does not compile.",
		"A rule must give a boolean, and a `messageExpression` a string. Both see only declared fields, and at the root only `name` and `generateName` of `metadata`. A library is usable in new rules one release after the one that adds it.")
	CELCost = define(OnSchemas, "cel-cost",
		"The estimated cost of CEL rules is over budget.",
		"The server assumes that a list, map or string without a bound fills a whole 3 MiB request. One rule may cost 10,000,000 units, counting every item it runs on, and all rules of a schema 100,000,000. Add `maxItems`, `maxProperties` and `maxLength`.")
	CELTransition = define(OnSchemas, "cel-transition",
		"A rule uses `oldSelf` where there is no old value.",
		"The server pairs old and new list items only by the keys of a `map` list. Move the rule up to the list, or give the list `x-kubernetes-list-type: map`.")
	CELOptions = define(OnSchemas, "cel-options",
		"A CEL rule's message, reason or field path is invalid.",
		"A message is one line, and a rule of several lines needs one. `fieldPath` names a declared field below the rule, without list indexes. `optionalOldSelf` needs a rule that reads `oldSelf`.")
)
