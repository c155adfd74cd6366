package diag

// Rules about a CRD outside its schemas.
var (
	CRDNames = define(OnDefinitions, "crd-names",
		"The CRD's name, group, scope or names are invalid.",
		"`metadata.name` is the plural, a dot and the group. The group has at least one dot. Plural, singular, short names and categories are lower-case DNS labels. The scope is `Namespaced` or `Cluster`.")
	CRDVersions = define(OnDefinitions, "crd-versions",
		"The list of versions is invalid.",
		"Versions have distinct names, and exactly one has `storage: true`. A version that was ever the storage version must stay in the list until its objects are migrated and it is taken out of `status.storedVersions`.")
	CRDApproval = define(OnDefinitions, "crd-approval",
		"A group under k8s.io or kubernetes.io lacks approval.",
		"These groups belong to the Kubernetes project. Use a domain of your own, or set the annotation `api-approved.kubernetes.io` to the URL of the API review or to a reason that starts with `unapproved`.")
	CRDConversion = define(OnDefinitions, "crd-conversion",
		"The conversion settings are invalid.",
		"The strategy is `None` or `Webhook`. A webhook needs either an https URL or a service, and `conversionReviewVersions` that include `v1` or `v1beta1`.")
	CRDColumns = define(OnDefinitions, "crd-columns",
		"A printer column is invalid.",
		"A column needs a name, a type among `integer`, `number`, `string`, `boolean` and `date`, and a JSON path that starts with a dot.")
	CRDSubresources = define(OnDefinitions, "crd-subresources",
		"The status or scale subresource is invalid.",
		"The scale paths lie under `.spec` and `.status`. With the status subresource, the root of the schema may not use junctors, `enum`, `default` or limits on the number of properties, since `status` is validated apart from the rest.")
	CRDSelectableFields = define(OnDefinitions, "crd-selectable-fields",
		"A selectable field is invalid.",
		"A version may have up to eight distinct selectable fields. Each is a declared string, boolean or integer outside `metadata` and outside any list.")
	CRDImmutable = define(OnDefinitions, "crd-immutable",
		"An update changes what cannot change.",
		"The group, plural, kind and scope of an established CRD are fixed. Changing one takes a new CRD, and deleting the old one deletes its objects.")
	CRDPreserveUnknownFields = defineFixable(OnDefinitions, "crd-preserve-unknown-fields",
		"`spec.preserveUnknownFields` is true where it may not be.",
		"A new v1 CRD always prunes, and so must any CRD with defaults or a conversion webhook. To keep unknown fields, set `x-kubernetes-preserve-unknown-fields: true` on each object in the schema that needs them.")
	CRDInvalid = define(OnDefinitions, "crd-invalid",
		"The server refuses the CRD for another reason.",
		"No more specific rule applies. The finding gives the server's own words.")
	DroppedField = define(OnDefinitions, "dropped-field",
		"The server drops this key of the CRD without a word.",
		"Strict validation does not look below `items` or `additionalProperties`, so an unknown keyword there is accepted and has no effect. Correct its spelling or remove it.")
)
