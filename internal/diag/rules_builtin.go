package diag

// Rules about the kinds that Kubernetes defines. Those of resources apply to them too.
var (
	InvalidValue = define(OnBuiltIn, "invalid-value",
		"A value fails a check of its kind.",
		"The check is Kubernetes' own. If a feature gate would lift it, the finding names the gate.")
	Forbidden = define(OnBuiltIn, "forbidden",
		"A field may not be set here.",
		"Usually it conflicts with another field, as `nodePort` does with `type: ClusterIP`.")
	NotFound = define(OnBuiltIn, "not-found",
		"A name refers to nothing in the same object.",
		"The usual case is a mount whose volume is missing or misspelt.")
	SelectorMismatch = define(OnBuiltIn, "selector-mismatch",
		"A workload's selector does not select its own pods.",
		"The labels of the pod template must meet every requirement of the selector. They may have more.")
	Immutable = define(OnBuiltIn, "immutable",
		"An update changes what cannot change.",
		"Restore the value, or delete the object and create it again. An object that Helm, Flux or Argo CD is told to replace is judged as new.")
	ServerWarning = define(OnBuiltIn, "server-warning",
		"The server accepts the object and sends a warning.",
		"kubectl prints it. Most are about deprecated fields.")
	DroppedByGate = define(OnBuiltIn, "dropped-by-gate",
		"The server drops a field, because its feature gate is off.",
		"It accepts the object and says nothing. If your cluster has the gate, name it with `--feature-gates`.")
	NodePortRange = define(OnBuiltIn, "node-port-range",
		"A node port lies outside 30000 to 32767.",
		"A server refuses it, unless its `--service-node-port-range` is wider.")
)

// Rules about what the policies of a cluster make of an object.
var (
	PodSecurity = define(OnAdmission, "pod-security",
		"A pod breaks the Pod Security level of its namespace.",
		"The label `enforce` makes it an error for a Pod. For a workload it is a warning: the server accepts the workload, and then refuses its pods.")
	PolicyDenied = define(OnAdmission, "admission-policy",
		"An admission policy denies the object, or warns of it.",
		"The finding also points at the policy's expression. It is only a warning if the policy comes from a root that may go to another cluster.")
	PolicyUnchecked = define(OnAdmission, "admission-unchecked",
		"A policy needs something that only the cluster knows.",
		"That is `authorizer`, `request.userInfo`, or a Namespace or parameter that was not given. The summary counts these, and `-o json` lists them.")
)
