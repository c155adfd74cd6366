package diag

// An Impact is what a change to a CRD does to its objects.
type Impact string

// The impacts.
const (
	Breaking   Impact = "breaking"
	Undecided  Impact = "undecided"
	Compatible Impact = "compatible"
)

// Impacts lists the impacts, the most severe first.
var Impacts = []Impact{Breaking, Undecided, Compatible}

// The rules of the changes which say that two CRDs were not compared.
const (
	CRDRefused  = "crd-refused"
	NotCompared = "not-compared"
)

// A Change is one difference between an old and a new CRD.
type Change struct {
	CRD     string
	Version string // "" for the CRD as a whole
	Field   string // of an object, such as spec.ports[*].name
	Impact  Impact
	Rule    string
	Message string // what changed
	Reason  string // why it has the impact, if there is no Effect
	Effect  string // what the new CRD does to the witness, such as "spec.a is required"

	// FieldName is the end of Field, from its last name on: ports[*] for spec.ports[*].
	FieldName string
	// From and To are the whole values that changed, or digests of them. With Rule, they
	// tell this change from any other at its place. Files of accepted changes store them.
	From, To string
	// HurtsClients says that objects may survive the change, but clients lose a guarantee.
	// The two CRDs then swap their parts in Effect and in the witnesses.
	HurtsClients bool
	// Review is the entry for the change in a file of accepted changes, or nil.
	Review *Review

	File string
	Position
	Before *Related // in the old CRD, for what the new one lacks

	// Witness is an object that the old CRD accepts, and the new one rejects
	// or stores differently: on creation, or as an update of OldWitness.
	Witness, OldWitness map[string]any
	// Subresource names the one that the witness must be written through, if any.
	Subresource string
	// Kubernetes names the last release on which the witness holds, if that is not the newest.
	Kubernetes string
}

// A Review is an entry in a file of accepted changes.
type Review struct {
	File string
	Position
	Reason string
}

// A StaleReview is an entry, or one of its places, that no change needs.
type StaleReview struct {
	File string
	Position
	Rule, Message string
}

// IsAccepted reports whether an entry with a reason covers the change.
func (c *Change) IsAccepted() bool { return c.Review != nil && c.Review.Reason != "" }

// DescribeEffect words an effect of the new CRD so that it can stand by itself.
func DescribeEffect(effect string) string { return "now " + effect }

// Why returns the effect on the witness if there is one, and else the reason.
func (c *Change) Why() string {
	if c.Effect != "" && c.HurtsClients {
		return c.Reason + " (under the old CRD, " + c.Effect + ")"
	}
	if c.Effect != "" && c.Kubernetes != "" {
		return DescribeEffect(c.Effect) + " (Kubernetes " + c.Kubernetes + " and earlier can hold such an object)"
	}
	if c.Effect != "" {
		return DescribeEffect(c.Effect)
	}
	return c.Reason
}

// Sentence says what changed, and why it has its impact.
func (c *Change) Sentence() string {
	if c.Why() == "" {
		return c.Message
	}
	return c.Message + "; " + c.Why()
}

// A BrokenObject is one of the user's objects that a CRD rejects or stores differently.
type BrokenObject struct {
	File string
	Position
	APIVersion, Kind, Namespace, Name string

	Message string
	// Rejected is false if it is only stored differently.
	Rejected bool
	// Ratcheted says that a cluster which holds it would still let it be updated.
	Ratcheted bool
}

// A Comparison is all that is known of two sets of CRDs.
type Comparison struct {
	CRDs    int
	Changes []Change // the most severe first
	Objects *ObjectResults
	// IsReviewed says that a file of accepted changes was applied.
	IsReviewed bool
	Stale      []StaleReview
}

// ObjectResults holds the outcome for the user's own objects.
type ObjectResults struct {
	Broken     []BrokenObject
	Invalid    []BrokenObject // the old CRD does not accept them, so they say nothing of the new one
	Unaffected int
	Skipped    int // no old CRD defines their kind
}

// Count returns how many changes have the impact.
func (c *Comparison) Count(impact Impact) (count int) {
	for i := range c.Changes {
		if c.Changes[i].Impact == impact {
			count++
		}
	}
	return count
}

// CountAccepted returns how many of the changes with the impact are accepted.
func (c *Comparison) CountAccepted(impact Impact) (count int) {
	for i := range c.Changes {
		if c.Changes[i].Impact == impact && c.Changes[i].IsAccepted() {
			count++
		}
	}
	return count
}
