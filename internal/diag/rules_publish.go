package diag

// Rules about what a published format cannot hold.
var (
	V2Loss = define(OnPublishing, "openapi-v2-loss",
		"OpenAPI v2 cannot say this, so its clients see less.",
		"v2 has no null and no junctors, and kubectl takes listed properties to be the only ones. So the server publishes a nullable field, or one that preserves unknown fields, without its type and children, and Terraform and older kubectl see an untyped value. One loss tightens: a required field with a default stays required, so kubectl's v2 validation refuses an object that leaves it out. `publish --losses` lists them.")
	BaseConflict = define(OnPublishing, "base-conflict",
		"The base document already has this path or definition.",
		"With `--base`, the base keeps a contested path. A definition or parameter that differs from the base's is renamed with `_v2`, and references to it follow.")
	EditorLoss = define(OnPublishing, "jsonschema-loss",
		"JSON Schema cannot say this, so editors do not check it.",
		"The check is left out of the published schema, which then accepts more than the server does. `crdsmith check` still applies it.")
)
