package release

// To add a release, raise these numbers and give each of its changes a Feature and a row.
const (
	oldestMinor = 15
	newestMinor = 37
	// Linked is the exact version of the linked Kubernetes libraries.
	Linked = "1.37.2"
)

// A Feature is a way in which releases differ.
type Feature int

// The features. The table says what each means.
const (
	IntOrStringBackport Feature = iota
	V1
	ListTypes
	ServerSideVerdict
	IntOrStringFix
	MapTypes
	FixedFormats
	UniqueListItems
	SoundListKeys
	Deprecation
	OneLetterKinds
	PreservingIsNonStructural
	NullPruning
	CompleteDefaults
	ManagerErrorPaths
	V1beta1Removed
	RulesKnown
	PodSecurity
	IndexedSchemaErrors
	BetasOff
	Rules
	FieldValidation
	StatusListTypes
	SelectorValues
	MessageExpressions
	StatefulSetNames
	RuleReasons
	StatusSchema
	CELQuantity
	EnumsBoundCost
	EnumsBlockRules
	FinalizerWarnings
	OptionalOldSelfKnown
	Ratcheting
	CELSets
	SelectableFieldsKnown
	CELComprehensionSizes
	CELQuantityCosts
	ShortNamedGroups
	IndexedHostAliases
	AppArmorFields
	SelectableFields
	CELAddresses
	ValidCABundles
	StatusErrorPaths
	ApplyDropsNulls
	CELFormats
	CELEqualityCosts
	WordsOf132
	NodeAffinityValues
	MatchResourcesSpelt
	CELTwoVariables
	CELOptionalLists
	CELSizeTracking
	CELExistsOne
	CELContainsCIDR
	WordsOf133
	StatusRatcheting
	StatefulSetServices
	KubeletPortExposed
	CELSemver
	IntOrStringBoundsCost
	WordsOf134
	UnicodeClassNames
	BracketedHosts
	StatefulSetPods
	ScaleTargetGroups
	UserNamespaceDevices
	ContainerRestarts
	NameFormats
	CELListExtensions
	WordsOf135
	ClaimTaints
	NumberRanges
	ExamplesAreStructural
	FormatsFollowType
	StrictHostsInURIs
	WordsOf136
	SetOfObjectsWarning
	IndexedOwnerErrors
	CELEscapedNames
	CELDurationOfIntRemoved
	CELMatchesCost
	NameBoundsCost
	CELListsRepaired
	WordsOf137
	JobUpdatesCheckLess
	featureCount
)

// A change says from which release a feature holds.
type change struct {
	since Release
	// seen names the real servers, before and after, that show the change.
	// It is empty for a change that is taken from source.
	seen        string
	description string
}

var table = [featureCount]change{
	IntOrStringBackport: {Release{15, 5}, "", "The fix for the `x-kubernetes-int-or-string` crash is backported. Earlier patches may be affected."},
	V1:                  {Release{16, 0}, "", "`apiextensions.k8s.io/v1` is served. It requires structural schemas and pruning, and allows defaults."},
	ListTypes:           {Release{16, 0}, "", "`x-kubernetes-list-type` and `x-kubernetes-list-map-keys` are known."},
	ServerSideVerdict:   {Release{16, 0}, "", "crdsmith gives the server's verdict on unknown keys of a CRD, which it drops. For 1.15 it gives kubectl's, which refuses them."},
	IntOrStringFix:      {Release{16, 2}, "", "`x-kubernetes-int-or-string` no longer makes requests panic and the deletion of its CRD kill the server."},
	MapTypes:            {Release{17, 0}, "", "`x-kubernetes-map-type` is known, and the items of a set must be atomic."},
	FixedFormats:        {Release{17, 0}, "", "Formats outside a fixed list are ignored."},

	UniqueListItems:           {Release{18, 0}, "1.17, 1.18", "The items of set and map lists must be unique."},
	SoundListKeys:             {Release{18, 0}, "1.17, 1.18", "The keys of a map list must be required or have a default. Neither keys nor items may be nullable."},
	Deprecation:               {Release{19, 0}, "1.18, 1.20", "`deprecated` and `deprecationWarning` are known, and v1beta1 draws a warning."},
	OneLetterKinds:            {Release{19, 0}, "1.18, 1.20", "A kind of one letter no longer crashes the server."},
	PreservingIsNonStructural: {Release{20, 0}, "1.18, 1.20", "`spec.preserveUnknownFields: true` gives the condition `NonStructuralSchema`."},
	NullPruning:               {Release{20, 0}, "1.18, 1.20", "A null in a field that is not nullable is dropped or defaulted, and no longer refused."},
	CompleteDefaults:          {Release{20, 0}, "1.18, 1.20", "A default must itself hold the required fields that have defaults."},
	ManagerErrorPaths:         {Release{21, 0}, "1.20, 1.21", "An error in `managedFields` names its entry."},
	V1beta1Removed:            {Release{22, 0}, "1.21, 1.22", "`apiextensions.k8s.io/v1beta1` is no longer served."},
	RulesKnown:                {Release{23, 0}, "1.22, 1.23", "`x-kubernetes-validations` is known. It is still dropped, and refused inside a junctor."},
	PodSecurity:               {Release{23, 0}, "", "Pod Security admission is on."},
	IndexedSchemaErrors:       {Release{24, 0}, "1.23, 1.24", "The field of a schema error names list indexes."},
	BetasOff:                  {Release{24, 0}, "", "A new beta API is off by default."},
	Rules:                     {Release{25, 0}, "1.24, 1.25", "CEL rules are compiled and enforced."},
	FieldValidation:           {Release{25, 0}, "1.24, 1.25", "Unknown fields are refused on request, and no longer just dropped."},
	StatusListTypes:           {Release{26, 0}, "1.25, 1.29", "A write to the status subresource must keep the items of set and map lists unique."},
	SelectorValues:            {Release{26, 0}, "", "The values in the `matchExpressions` of any label selector must be label values."},
	MessageExpressions:        {Release{27, 0}, "1.25, 1.29", "A rule's `messageExpression` is known."},
	StatefulSetNames:          {Release{27, 0}, "", "The name of a StatefulSet is a DNS label."},
	RuleReasons:               {Release{28, 0}, "1.25, 1.29", "A rule's `reason` and `fieldPath` are known."},
	StatusSchema:              {Release{28, 0}, "1.25, 1.29", "A write to the status subresource is held to the schema of `status` alone, and its errors leave out `status`."},

	CELQuantity:          {Release{29, 0}, "1.25, 1.29", "CEL: quantities, optionals, and comparing across number types."},
	EnumsBoundCost:       {Release{29, 0}, "1.25, 1.29", "CEL: an enum bounds the length of a string in cost estimates."},
	EnumsBlockRules:      {Release{29, 0}, "1.25, 1.29", "A value outside its enum keeps CEL rules from running."},
	FinalizerWarnings:    {Release{29, 0}, "1.25, 1.29", "A finalizer without a domain draws a warning."},
	OptionalOldSelfKnown: {Release{29, 0}, "1.25, 1.29", "A rule's `optionalOldSelf` is known, but still dropped."},

	Ratcheting:            {Release{30, 0}, "1.29, 1.30", "Updates may keep invalid values that do not change, and `optionalOldSelf` takes effect."},
	CELSets:               {Release{30, 0}, "1.29, 1.30", "CEL: sets, and version 2 of the string functions."},
	SelectableFieldsKnown: {Release{30, 0}, "1.29, 1.30", "`selectableFields` is known, but still dropped."},
	CELComprehensionSizes: {Release{30, 0}, "1.29, 1.30", "CEL: in cost estimates, the result of `map` or `filter` is as long as its input, and no longer unbounded."},
	CELQuantityCosts:      {Release{30, 0}, "1.29, 1.30", "CEL: `quantity` and `isQuantity` cost more for a longer string."},
	ShortNamedGroups:      {Release{30, 0}, "1.29, 1.30", "A pattern may name a group as `(?<name>...)`."},
	IndexedHostAliases:    {Release{30, 0}, "1.29, 1.30", "An error in `hostAliases` names its index."},
	AppArmorFields:        {Release{30, 0}, "1.29, 1.30", "An AppArmor annotation draws a warning."},

	SelectableFields: {Release{31, 0}, "1.30, 1.31", "`selectableFields` takes effect."},
	CELAddresses:     {Release{31, 0}, "1.30, 1.31", "CEL: IP addresses and CIDR ranges."},
	ValidCABundles:   {Release{31, 0}, "1.30, 1.31", "An established CRD cannot be given an invalid `caBundle`, and a new CRD with one is not established."},
	StatusErrorPaths: {Release{31, 0}, "1.30, 1.31", "In a write to the status subresource, the field of a schema error starts with `status` again."},
	ApplyDropsNulls:  {Release{31, 0}, "1.30, 1.31", "When a client-side `kubectl apply` creates an object, it leaves out the keys whose value is null."},

	CELFormats:          {Release{32, 0}, "1.31, 1.32", "CEL: the format library, and reserved words as field names without escaping."},
	CELEqualityCosts:    {Release{32, 0}, "1.31, 1.32", "CEL: comparing quantities, URLs, addresses or ranges has a bounded cost."},
	WordsOf132:          {Release{32, 0}, "1.31, 1.32", "The error for a string that is too long counts bytes."},
	NodeAffinityValues:  {Release{32, 0}, "1.31, 1.32", "The values in a required node affinity must be label values."},
	MatchResourcesSpelt: {Release{32, 0}, "1.31, 1.32", "An error in the `matchResources` of a policy binding spells that field correctly."},

	CELTwoVariables:     {Release{33, 0}, "1.32, 1.33", "CEL: comprehensions with two variables."},
	CELOptionalLists:    {Release{33, 0}, "1.32, 1.33", "CEL: `first`, `last`, `unwrap` and `unwrapOpt` on lists."},
	CELSizeTracking:     {Release{33, 0}, "1.32, 1.33", "CEL: cost estimates follow sizes through `dyn`, optionals and literals."},
	CELExistsOne:        {Release{33, 0}, "1.32, 1.33", "CEL: `existsOne` is another name for `exists_one`."},
	CELContainsCIDR:     {Release{33, 0}, "1.32, 1.33", "CEL: `containsCIDR` holds for every range inside another, and no longer only for one with the same first address."},
	WordsOf133:          {Release{33, 0}, "1.32, 1.33", "The error for a removed storage version is reworded."},
	StatusRatcheting:    {Release{33, 0}, "1.32, 1.33", "A write to the status subresource may keep invalid values that do not change."},
	StatefulSetServices: {Release{33, 0}, "1.32, 1.33", "The `serviceName` of a StatefulSet is a DNS label."},
	KubeletPortExposed:  {Release{33, 0}, "1.32, 1.33", "A load balancer may expose port 10250."},

	CELSemver:             {Release{34, 0}, "1.33, 1.34", "CEL: semantic versions."},
	IntOrStringBoundsCost: {Release{34, 0}, "1.33, 1.34", "CEL: `maxLength` bounds an integer-or-string in cost estimates."},
	WordsOf134:            {Release{34, 0}, "1.33, 1.34", "Errors show values as JSON, and several are reworded."},
	UnicodeClassNames:     {Release{34, 0}, "1.33, 1.34", "A pattern may use long and loosely spelt names of Unicode classes, such as `\\p{Letter}`."},
	BracketedHosts:        {Release{34, 0}, "1.33, 1.34", "The format `uri` takes only an IPv6 address in brackets."},
	StatefulSetPods:       {Release{34, 0}, "1.33, 1.34", "The pod spec and the claim templates of a StatefulSet are validated."},
	ScaleTargetGroups:     {Release{34, 0}, "1.33, 1.34", "The `apiVersion` that a HorizontalPodAutoscaler refers to is validated."},
	UserNamespaceDevices:  {Release{34, 0}, "1.33, 1.34", "A pod with `hostUsers: false` cannot have `volumeDevices`."},
	ContainerRestarts:     {Release{34, 0}, "1.33, 1.34", "A container's own `restartPolicy` is dropped or taken. Before, only `Always` on an init container was allowed."},

	NameFormats:       {Release{35, 0}, "", "The formats `k8s-short-name` and `k8s-long-name` are checked."},
	CELListExtensions: {Release{35, 0}, "", "CEL: list extensions, such as `sort`, `distinct` and `flatten`."},
	WordsOf135:        {Release{35, 0}, "", "A failed rule shows the value in place of its type, and errors in labels are reworded."},
	ClaimTaints:       {Release{35, 0}, "", "The tolerations of a ResourceClaim and of its template are dropped while the gate `DRADeviceTaints` is off."},

	NumberRanges:          {Release{36, 0}, "", "Values and bounds must fit their type, and the formats `int32` and `float`."},
	ExamplesAreStructural: {Release{36, 0}, "", "`example` and `externalDocs` count in the structural checks, so the root `metadata` and the alternatives of an integer-or-string cannot have them."},
	FormatsFollowType:     {Release{36, 0}, "", "A string format on another type is ignored. Before, it let any string or list through."},
	StrictHostsInURIs:     {Release{36, 0}, "", "The format `uri` refuses a host with several colons, and `mac` takes an address without separators."},
	WordsOf136:            {Release{36, 0}, "", "Some errors of built-in kinds are reworded, and `externalIPs` draws a warning."},

	SetOfObjectsWarning:     {Release{37, 0}, "", "A set of objects or arrays draws a warning."},
	IndexedOwnerErrors:      {Release{37, 0}, "", "An error in an owner reference names its index, and a missing field there keeps CEL rules from running."},
	CELEscapedNames:         {Release{37, 0}, "", "CEL: a field name may be written in backquotes."},
	CELDurationOfIntRemoved: {Release{37, 0}, "", "CEL: `duration(int)` no longer compiles. Before, it failed whenever it ran."},
	CELMatchesCost:          {Release{37, 0}, "", "CEL: `matches(text, pattern)` costs as much as `text.matches(pattern)`, and no longer 1."},
	NameBoundsCost:          {Release{37, 0}, "", "CEL: `metadata.name` and `generateName` have at most 253 characters in cost estimates."},
	CELListsRepaired:        {Release{37, 0}, "", "CEL: lists of timestamps, durations or bytes can be joined, and sets of them or of whole numbers compared. A set or map list no longer equals a list that repeats one item in place of another."},
	WordsOf137:              {Release{37, 0}, "", "A forbidden update of a StatefulSet names its field, and some errors of built-in kinds are reworded."},
	JobUpdatesCheckLess:     {Release{37, 0}, "", "An update of a Job no longer checks the labels that the server generated."},
}

// CELLibraries lists the features that add to CEL, oldest first.
var CELLibraries = []Feature{CELQuantity, CELSets, CELAddresses, CELFormats, CELTwoVariables, CELSemver, CELListExtensions}

// Since names the first release that has the feature.
func (f Feature) Since() string {
	since := table[f].since
	if since.patch == 0 {
		since.patch = lastPatch
	}
	return since.String()
}

// settledPatch returns the patch from which a minor release no longer changes.
func settledPatch(minor int) int {
	settled := 0
	for _, c := range table {
		if c.since.minor == minor {
			settled = max(settled, c.since.patch)
		}
	}
	return settled
}

// A Change is an entry of the table, for the manual.
type Change struct{ Since, Seen, Description string }

// Changes returns the table, oldest first.
func Changes() []Change {
	changes := make([]Change, featureCount)
	for f := range featureCount {
		changes[f] = Change{f.Since(), table[f].seen, table[f].description}
	}
	return changes
}
