package diag

// Rules about files, and about finding the CRD for a document.
var (
	Syntax = define(OnInput, "syntax",
		"kubectl cannot read the file or document.",
		"The text is not valid YAML or JSON, or a document is not an object with `apiVersion` and `kind`. kubectl stops reading a file at a YAML or JSON error, so nothing after it in that file is checked. kubectl also refuses content on a `---` line, although YAML allows it.")
	EmptyInput = define(OnInput, "empty-input",
		"The input holds no object.",
		"It is empty, or has only comments, `---` lines or an empty List. kubectl refuses that, and it usually means that the command which renders the input failed. Standard input and pipes are always rejected for it, and a named file if the whole run has no document.")
	Limit = define(OnInput, "limit",
		"The input is past a limit on size, nesting or aliases.",
		"The API server refuses a request body over 3 MiB, measured as JSON. Split the object, or move large data out of it. crdsmith also refuses a document of more than 32 MiB of text, 1,000,000 lines, commas, colons and brackets, or 400,000 colons and braces, one nested more than 10,000 levels deep, and one whose aliases add more than 32 MiB or are too many for kubectl. It then reads no further in that file. A List as `kubectl get` writes it may have any size, if each item is within these limits. As a warning, the rule says that a document has more findings than are listed.")
	DuplicateKey = define(OnInput, "duplicate-key",
		"A key appears twice in one object.",
		"kubectl keeps the last value and drops the others before the server sees them, so not even strict validation notices. A merge key (`<<`) written after a key replaces that key in the same way. Remove one of the two.")
	LostContent = define(OnInput, "lost-content",
		"kubectl silently ignores part of the file.",
		"kubectl splits a file at `---` lines only and reads one YAML document from each part, so a document that follows `...` is never sent. It also takes any object with a top-level `items` for a list, and sends the items in place of the object.")
	NoSchema = define(OnInput, "no-schema",
		"No CRD defines this kind.",
		"The document was skipped. Name its CRD among the inputs or under `--crds`. With `--require-schemas` the document is rejected.")
	VersionNotServed = define(OnInput, "version-not-served",
		"The kind is known, but not in this version.",
		"The server answers 404 for a version that the CRD does not list or that has `served: false`, and for an API version that the release does not have. Change `apiVersion` to a served one.")
	DefinitionRefused = define(OnInput, "definition-refused",
		"The CRD of this kind would be refused.",
		"A cluster cannot hold the CRD, so it cannot hold the resource either. The finding points at the first fault in the CRD; check the CRD itself to see them all.")
	DefinitionConflict = define(OnInput, "definition-conflict",
		"Two different CRDs claim one name or kind.",
		"A cluster holds one CRD for each name. Within a group it gives a kind, list kind, plural, singular or short name to the first CRD that asks, and never serves the second. Defaulted names count, and so do CRDs under `--old`. Resources are checked against one of them: a CRD that the server accepts before one it refuses, an input before `--crds`, and then the first by file name.")
	NotAnUpdate = define(OnInput, "not-an-update",
		"The object under `--old` is in another namespace.",
		"A manifest without a namespace is in `default`, so it does not replace an object of the same name elsewhere, and no transition rule was run. Write the namespace into the manifest.")
	Uneditable = define(OnInput, "uneditable",
		"`fix` cannot edit this text safely.",
		"It reads each edit back as kubectl would, and leaves the file alone unless the result is the CRD that it meant. Explicit `?` keys, lone carriage returns and bytes that are not UTF-8 are the usual causes.")
	InternalError = define(OnInput, "internal-error",
		"The check of this document crashed.",
		"Code that crdsmith shares with the API server panicked on this document, which usually means that a server answers it with status 500. The other documents are still checked. Please report it with the input.")
)
