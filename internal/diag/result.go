package diag

import (
	"cmp"
	"slices"
)

// A Verdict is the answer for one document.
type Verdict string

// The verdicts.
const (
	Accepted Verdict = "accepted"
	Rejected Verdict = "rejected"
	Skipped  Verdict = "skipped"
)

// A Result is the verdict on one document, with its reasons.
type Result struct {
	File     string
	Document int // from 0 in each file; empty documents do not count, List items do
	Line     int
	Template string  // that Helm rendered the document from
	Render   *Render // nil unless crdsmith rendered the object

	APIVersion, Kind, Namespace, Name string

	Verdict Verdict
	Update  bool   // judged against an old object
	OldFile string // that holds that object
	Partial bool   // only its shape was checked, or a value or a policy was left unchecked
	// ThirdParty marks a CRD that the repository installs and does not write.
	ThirdParty bool
	Findings   []Finding
	// Support says, for a CRD over a range, how it fares on each release.
	Support []Support
	Stored  map[string]any // on request, an accepted object as the server keeps it
}

// A Tool renders objects.
type Tool string

// The tools.
const (
	Kustomize Tool = "kustomize"
	Helm      Tool = "helm"
	Flux      Tool = "flux"
	ArgoCD    Tool = "argocd"
)

// A Render is one rendering of one root. Its objects share it.
type Render struct {
	Tool   Tool
	Root   string   // the directory that is rendered
	Values []string // files
	// By names the Flux or Argo CD object that deploys the root, if one does.
	By string
	// Key is the same for the same root in another commit.
	Key string
	// Family is shared by the roots that lead back to one, and so go to one cluster.
	Family *Family
	// IsCompleted marks the defaults of a chart that another root gives values.
	IsCompleted bool
	// Forces says that its deployer replaces an object which cannot be updated.
	Forces bool
}

// A Family is known by its address.
type Family struct{ _ byte }

// IsObject tells the result of an object from that of a file or a root.
func (r *Result) IsObject() bool { return r.Kind != "" }

// FileOf returns the file that one of the result's findings lies in.
func (r *Result) FileOf(f *Finding) string { return cmp.Or(f.File, r.File) }

// Folds reports whether formats for people only count a finding, since the user cannot repair it.
func (r *Result) Folds(f *Finding) bool { return r.ThirdParty && f.Severity == Warning }

// UnknownValues counts the values that were left unchecked.
func (r *Result) UnknownValues() int { return r.count(UnknownValue) }

func (r *Result) count(rule Rule) (count int) {
	for i := range r.Findings {
		if r.Findings[i].Rule == rule {
			count++
		}
	}
	return count
}

// Support says how well a CRD works on a release.
type Support string

// The degrees of support.
const (
	Whole   Support = "ok"
	Partly  Support = "partly" // a key is dropped, or the schema is not published
	Crashes Support = "crashes"
	Refused Support = "refused"
)

// A Summary counts results.
type Summary struct {
	Accepted, Rejected, Skipped int
	Warnings                    int
	ThirdPartyWarnings          int // of those
	Partial                     int // of those accepted
	ByShape                     int // of the partial ones, those with no unknown value or policy
	Updates                     int
	// Objects leaves out the results of files and roots. Checked ones were accepted or rejected.
	Objects, Checked int
	UnknownValues    int
	// UncheckedPolicies counts, for each object, the policies that need the cluster.
	UncheckedPolicies int
	// Roots counts what was rendered, and Unrendered what was skipped instead.
	Roots, Unrendered int
	// RemoteCharts counts the releases of charts that are in another repository.
	RemoteCharts int
	// Unfetched counts the sources that "crdsmith fetch" would download.
	Unfetched int
	// ProjectOf, if set, names the well-known project that defines an API group, or returns "".
	ProjectOf func(group string) string
	// Ignored and Excluded count the files in directories that git ignores, and that a setting leaves out.
	Ignored, Excluded int
	Remarks           []Remark
}

// A Remark is about the run as a whole. One with the severity Error fails it.
type Remark struct {
	Severity Severity
	Name     string // stable, as a rule's is
	Message  string
}

// Failed reports whether a document was rejected, or a remark is an error.
func (s *Summary) Failed() bool {
	return s.Rejected > 0 || slices.ContainsFunc(s.Remarks, func(r Remark) bool { return r.Severity == Error })
}

// Add counts one more result.
func (s *Summary) Add(result *Result) {
	switch result.Verdict {
	case Accepted:
		s.Accepted++
		if result.Partial {
			s.Partial++
			if result.UnknownValues()+result.count(PolicyUnchecked) == 0 {
				s.ByShape++
			}
		}
	case Rejected:
		s.Rejected++
	case Skipped:
		s.Skipped++
	}
	if result.Update {
		s.Updates++
	}
	if result.IsObject() {
		s.Objects++
		if result.Verdict != Skipped {
			s.Checked++
		}
	}
	s.UnknownValues += result.UnknownValues()
	s.UncheckedPolicies += result.count(PolicyUnchecked)
	for i := range result.Findings {
		if f := &result.Findings[i]; f.Severity == Warning && f.IsShown() {
			s.Warnings++
			if result.Folds(f) {
				s.ThirdPartyWarnings++
			}
		}
	}
}

// Documents returns how many results were counted.
func (s *Summary) Documents() int { return s.Accepted + s.Rejected + s.Skipped }
