package suite

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// maxNotes bounds the places that explain one failure.
const maxNotes = 10

// expectAccepted judges the last write, which sent the object under a key.
func (s *steps) expectAccepted(key string) *diag.TestFailure {
	if failure := s.expectChecked(key); failure != nil {
		return failure
	}
	if s.last.Refusal == nil {
		s.warnOfDropped()
		return nil
	}
	failure := s.fail(diag.TestFailed, diag.Keys(key), "the server refuses the %s object", key)
	failure.Server, failure.Related = s.last.Refusal.String(), s.causes()
	failure.Diff = []diag.DiffLine{{Side: diag.Actual, Text: failure.Server}}
	return failure
}

// expectWarning looks for the expected text in the server's warnings on the last write.
func (s *steps) expectWarning() *diag.TestFailure {
	if s.ExpectedWarning == "" {
		return nil
	}
	failure := s.fail(diag.TestFailed, diag.Keys(testsuite.ExpectedWarningKey), "the server gives no such warning")
	failure.Diff = []diag.DiffLine{{Side: diag.Expected, Text: s.ExpectedWarning}}
	for _, warning := range s.serverWarnings() {
		if strings.Contains(warning, s.ExpectedWarning) {
			return nil
		}
		failure.Diff = append(failure.Diff, diag.DiffLine{Side: diag.Actual, Text: warning})
	}
	return failure
}

func (s *steps) serverWarnings() (texts []string) {
	for _, f := range s.last.Findings {
		if f.Severity == diag.Warning && f.Server != "" {
			texts = append(texts, f.Server)
		}
	}
	return texts
}

// expectChecked fails a test whose answer is not known in full, since it would prove nothing.
func (s *steps) expectChecked(key string) *diag.TestFailure {
	unchecked := s.last.Unchecked
	if unchecked == nil {
		return nil
	}
	failure := s.fail(unchecked.Rule, diag.Keys(key), "the %s object cannot be judged: %s", key, unchecked.Message)
	failure.Repair, failure.Related = unchecked.Repair, unchecked.Related
	return failure
}

// expectRefused judges the last write against the text under a key.
func (s *steps) expectRefused(ctx context.Context, key, text string) *diag.TestFailure {
	refusal := s.last.Refusal
	isKnown := s.last.Unchecked == nil || s.last.Unchecked.Rule == diag.PolicyUnchecked
	if refusal != nil && isKnown && refusal.Contains(text) {
		return nil
	}
	sentKey := testsuite.InitialKey
	if s.Updated != nil {
		sentKey = testsuite.UpdatedKey
	}
	if failure := s.expectChecked(sentKey); failure != nil {
		return failure
	}
	expected := diag.DiffLine{Side: diag.Expected, Text: text}
	if refusal == nil {
		failure := s.fail(diag.TestFailed, diag.Keys(key), "the server accepts the %s object", sentKey)
		failure.Diff, failure.Related = []diag.DiffLine{expected}, s.whyAccepted(text)
		switch {
		case key == testsuite.ExpectedErrorKey && s.hasStatusWrite(s.lastWrite.Doc):
			failure.Repair = "the status is written afterwards, so its errors go under " + testsuite.ExpectedStatusErrorKey
		case len(s.dropped()) > 0:
			failure.Repair = "unknown fields are dropped, unless the run has --validate strict"
		case slices.ContainsFunc(s.serverWarnings(), func(warning string) bool { return strings.Contains(warning, text) }):
			failure.Repair = "the server only warns in these words; put them under " + testsuite.ExpectedWarningKey
		}
		return failure
	}
	failure := s.fail(diag.TestFailed, diag.Keys(key), "the server refuses the %s object in other words", sentKey)
	failure.Server, failure.Related = refusal.String(), s.causes()
	failure.Diff = []diag.DiffLine{expected, {Side: diag.Actual, Text: failure.Server}}
	if trimmed := strings.TrimSpace(text); refusal.Contains(trimmed) {
		failure.Repair = "the expected text differs only by white space at its ends; write a block as |- or >-"
	} else if other := s.releaseThatSays(ctx, text); other != "" {
		failure.Repair = "Kubernetes " + other + " gives the expected words; expect a part that releases share, such as the rule's own message"
	}
	return failure
}

// releaseThatSays names a release that refuses the last write with a text, among those that differ in wording.
func (s *steps) releaseThatSays(ctx context.Context, text string) string {
	for _, other := range release.Wordings() {
		if refusal := s.set.Cluster.Write(ctx, other.Behavior(), s.lastWrite).Refusal; refusal != nil && refusal.Contains(text) {
			return other.String()
		}
	}
	return ""
}

func (s *steps) failWithoutStatusWrite(key string, doc *source.Document) *diag.TestFailure {
	failure := s.fail(diag.TestFailed, diag.Keys(testsuite.ExpectedStatusErrorKey), "no status is written, because the %s object has none", key)
	switch {
	case s.last.Version == nil:
		failure.Message = "no status is written, because crdsmith cannot write that of a built-in kind"
	case doc.Object["status"] != nil:
		failure.Message = "no status is written, because " + doc.Kind() + " has no status subresource"
		failure.Repair = "put the error under " + testsuite.ExpectedErrorKey
	}
	return failure
}

func (s *steps) expectStored() *diag.TestFailure {
	if s.Expected == nil {
		return nil
	}
	key := diag.Keys(testsuite.ExpectedKey)
	if s.last.Stored == nil {
		return s.fail(diag.TestFailed, key, "crdsmith cannot tell how a %s is stored", s.lastWrite.Doc.Kind())
	}
	expected := maps.Clone(s.Expected.Object)
	for _, key := range []string{"apiVersion", "kind"} {
		if expected[key] == nil {
			expected[key] = s.lastWrite.Doc.Object[key]
		}
	}
	lines, first := Compare(expected, s.last.Stored)
	if lines == nil {
		return nil
	}
	failure := s.fail(diag.TestFailed, key, "the stored object differs from the expected one at %s", first)
	failure.Diff, failure.DiffsObjects = lines, true
	if first.Exists(s.Expected.Object) {
		failure.Position = s.Expected.Locate(first, diag.AtKey)
	}
	return failure
}

// located returns those findings of the last write that pass a test, each at its place in the suite.
func (s *steps) located(isWanted func(diag.Finding) bool) []diag.Finding {
	findings := slices.DeleteFunc(slices.Clone(s.last.Findings), func(f diag.Finding) bool { return !isWanted(f) })
	s.lastWrite.Doc.Place(findings)
	return findings
}

// causes returns where the last write is at fault, each place followed by the rule that refuses it.
func (s *steps) causes() []diag.Related {
	return s.asNotes(s.located(func(f diag.Finding) bool { return f.Severity == diag.Error && !f.Folded }))
}

func (s *steps) asNotes(findings []diag.Finding) (notes []diag.Related) {
	for _, f := range findings[:min(len(findings), maxNotes)] {
		notes = append(notes, diag.Related{File: s.Suite.Doc.Chunk.File.Name, Position: f.Position, Message: f.Sentence()})
		notes = append(notes, f.Related...)
	}
	return notes
}

func (s *steps) dropped() []diag.Finding {
	return s.located(func(f diag.Finding) bool { return f.Rule == diag.UnknownField })
}

// warnOfDropped tells of unknown fields in a test that would not notice them.
func (s *steps) warnOfDropped() {
	if s.Expected == nil {
		s.warnings = append(s.warnings, s.dropped()...)
	}
}

// whyAccepted returns the rules whose message the test expects, each with what became of it.
func (s *steps) whyAccepted(text string) []diag.Related {
	notes := s.asNotes(s.located(func(f diag.Finding) bool { return f.Rule == diag.UnknownField || f.Rule == diag.Ratcheted }))
	if s.last.Version == nil {
		return notes
	}
	var evaluated, others []diag.Related
	for _, rule := range rulesOf(s.last.Version) {
		if !strings.Contains(text, rule.message) && !strings.Contains(rule.message, text) {
			continue
		}
		i := slices.IndexFunc(s.last.Rules, func(o celrules.Outcome) bool { return slices.Equal(o.Rule, rule.inSchema) })
		switch {
		case i < 0:
			others = append(others, rule.relate("this rule was not evaluated, because it has no value to run on, or no old one"))
		case s.last.Rules[i].Result == celrules.Held:
			evaluated = append(evaluated, rule.relate("this rule held on "+prose.Subject(s.last.Rules[i].Value)))
		}
	}
	if evaluated == nil {
		evaluated = others
	}
	return append(notes, evaluated[:min(len(evaluated), maxNotes)]...)
}
