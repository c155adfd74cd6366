package diag

import "slices"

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
	Template string // that Helm rendered the document from

	APIVersion, Kind, Namespace, Name string

	Verdict  Verdict
	Update   bool   // judged against an old object
	OldFile  string // that holds that object
	Partial  bool   // a built-in kind, of which only the shape was checked
	Findings []Finding
	// Support says, for a CRD over a range, how it fares on each release.
	Support []Support
	Stored  map[string]any // on request, an accepted object as the server keeps it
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
	Partial                     int // of those accepted
	Updates                     int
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
		}
	case Rejected:
		s.Rejected++
	case Skipped:
		s.Skipped++
	}
	if result.Update {
		s.Updates++
	}
	for i := range result.Findings {
		if f := &result.Findings[i]; f.Severity == Warning && f.IsShown() {
			s.Warnings++
		}
	}
}

// Documents returns how many results were counted.
func (s *Summary) Documents() int { return s.Accepted + s.Rejected + s.Skipped }
