package diag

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

	APIVersion, Kind, Namespace, Name string

	Verdict  Verdict
	Update   bool // judged against an old object
	Findings []Finding
	Stored   map[string]any // on request, an accepted object as the server keeps it
}

// A Summary counts results.
type Summary struct {
	Accepted, Rejected, Skipped int
	Warnings                    int
}

// Add counts one more result.
func (s *Summary) Add(result *Result) {
	switch result.Verdict {
	case Accepted:
		s.Accepted++
	case Rejected:
		s.Rejected++
	case Skipped:
		s.Skipped++
	}
	for i := range result.Findings {
		if f := &result.Findings[i]; f.Severity == Warning && !f.Folded {
			s.Warnings++
		}
	}
}

// Documents returns how many results were counted.
func (s *Summary) Documents() int { return s.Accepted + s.Rejected + s.Skipped }
