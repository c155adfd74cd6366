package diag

// Warnings on what a server accepts and then mishandles.
var (
	DroppedByRelease = define(OnMishandling, "dropped-by-release",
		"An older release drops this key of the CRD.",
		"The CRD installs, but without the key and its effect. Where the release does not know the key at all, kubectl may refuse the file without `--validate=false`.")
	StructuralPreserve = defineFixable(OnMishandling, "structural-preserve-unknown-fields",
		"`spec.preserveUnknownFields` is true, as it is by default in v1beta1.",
		"The CRD gets the condition `NonStructuralSchema`, and its schema is not published in OpenAPI v2, so `kubectl explain` and Terraform cannot use it. Set it to false, with `x-kubernetes-preserve-unknown-fields: true` wherever unknown fields must stay. The other `structural-*` rules are warnings too on a v1beta1 CRD that does not prune.")
	StructuralKeyword = define(OnMishandling, "structural-keyword",
		"A keyword or pattern keeps a v1beta1 schema from being structural.",
		"v1 refuses it. In v1beta1 the CRD gets the condition `NonStructuralSchema`, and its schema is not published.")
	CrashIntOrString = defineFixable(OnMishandling, "crash-int-or-string",
		"`x-kubernetes-int-or-string` crashes this release.",
		"On 1.16.0 and 1.16.1 every request for the resource panics, and deleting the CRD kills the API server each time it starts, until the CRD is removed from etcd. 1.15.0 to 1.15.4 may be affected. An `anyOf` beside the extension does not help; only leaving it out does.")
	CrashOneLetterKind = define(OnMishandling, "crash-one-letter-kind",
		"A kind of one letter crashes this release.",
		"Before 1.19 the code that publishes OpenAPI panics on it, and takes the API server down.")
	PrunedObject = define(OnMishandling, "pruned-object",
		"An object declares no fields, so all its content is pruned.",
		"Strict validation refuses whatever is written there, and other clients lose it silently. The usual victim is a nested `metadata`. An object that looks like a marker is not reported: one with `maxProperties: 0`, one that is an alternative among objects, or one whose description speaks of enabling, indicating or being empty.")
	SizeClientApply = define(OnMishandling, "size-client-side-apply",
		"The object is too large for a plain `kubectl apply`.",
		"Client-side apply keeps the whole object in an annotation, and all annotations together may have 256 KiB. `kubectl create` and server-side apply work.")
	SizeEtcd = define(OnMishandling, "size-etcd",
		"The object is near or over etcd's limit.",
		"By default etcd takes 1.5 MiB an object, which a dry run does not test. The warning starts at nine tenths of that, since the server adds metadata and status.")
	CrossedBounds = define(OnMishandling, "crossed-bounds",
		"A minimum lies above its maximum.",
		"The server accepts the CRD, and then refuses every value of the field.")
	NoValue = define(OnMishandling, "no-value",
		"A field can hold no value.",
		"The server accepts the CRD, and then refuses every value of the field, and of each parent that requires it. From 1.36 on that is so if a bound does not fit the type or format, as with `format: int32` and `maximum: 4294967295`, which a Go `uint32` invites. Other causes are an enum whose values all fail another check, a range without an integer or a multiple, and a number of fields that cannot be met.")
	NotEstablished = define(OnMishandling, "not-established",
		"The conversion webhook's `caBundle` holds no certificate.",
		"From 1.31 on the server stores such a CRD but does not establish it, so kubectl does not find its kind. The usual cause is the placeholder `Cg==`; leave the key out instead. The CRD gets a warning. Its resources get an error, or a warning if an annotation asks cert-manager or OpenShift to inject a certificate.")
	NamesNotAccepted = define(OnMishandling, "names-not-accepted",
		"An update gives a CRD a name that it already has in another role.",
		"A new CRD may have its singular as a short name, but an update may not add it. The server takes the update, sets the condition `NamesAccepted` to false, and goes on serving the old names.")
	ApplyNull = define(OnMishandling, "server-side-apply-null",
		"A null that a create drops fails server-side apply.",
		"A key without a value is null. Unless the field is `nullable` or has a default, `kubectl apply --server-side` refuses the object, and so does any tool that applies that way. Nulls in `metadata`, and in a `status` that has a subresource, do no harm.")
	ApplyDuplicate = define(OnMishandling, "server-side-apply-duplicate",
		"A list of a built-in kind has two items with one key.",
		"A create takes two variables of one name, or two ports of one number and protocol. Server-side apply refuses them, so `--apply server` makes this an error.")
	ApplyDefault = define(OnMishandling, "server-side-apply-default",
		"Server-side apply keeps a default that the update forbids.",
		"The usual case is a Deployment whose strategy becomes `Recreate`, and that still has the default `rollingUpdate`. A client-side apply passes, and `--apply server` makes this an error.")
	EnumType = define(OnMishandling, "enum-type",
		"An enum value does not have the field's type.",
		"No object can use that value. Often YAML has read an unquoted `on`, `no` or `1.0` as a boolean or number, or the enum belongs under `items`.")
	UndeclaredRequired = define(OnMishandling, "undeclared-required",
		"A required field is not declared.",
		"The server prunes the field and then misses it, so it refuses every value of the parent.")
	DanglingPath = define(OnMishandling, "dangling-path",
		"A printer column or scale path names no field.",
		"The server accepts the path, and never finds a value there.")
)
