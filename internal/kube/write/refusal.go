package write

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A Refusal is the text of the error that a client gets.
type Refusal struct {
	// Opening comes before the causes.
	Opening string
	// Causes have a fixed order. The server lists them in an order that changes from one request to the next.
	Causes []string
}

// A Target names what a request was sent to.
type Target struct {
	Kind           schema.GroupVersionKind
	Resource, Name string
}

// Refusal words the server's answer to a write with these findings. It returns nil if none is an error.
func (t Target) Refusal(findings []diag.Finding) *Refusal {
	first := diag.FirstError(findings)
	if first == nil {
		return nil
	}
	var unknown, causes, last []string
	for _, f := range findings {
		switch {
		case f.Severity == diag.Error && f.Rule == diag.UnknownField:
			unknown = append(unknown, f.Server)
		case f.Rule == diag.CELNotRun:
			last = append(last, f.Cause)
		case f.Cause != "" && f.Severity == diag.Error:
			causes = append(causes, f.Cause)
		}
	}
	slices.Sort(unknown)
	slices.Sort(causes)
	switch {
	case len(unknown) > 0:
		const format = "%s in version %q cannot be handled as a %[1]s: strict decoding error: %[3]s"
		return &Refusal{Opening: fmt.Sprintf(format, t.Kind.Kind, t.Kind.Version, strings.Join(unknown, ", "))}
	case len(causes) > 0:
		return &Refusal{Opening: fmt.Sprintf("%s %q is invalid: ", t.Kind.GroupKind(), t.Name), Causes: slices.Compact(append(causes, last...))}
	case first.Rule == diag.PolicyDenied:
		resource := schema.GroupResource{Group: t.Kind.Group, Resource: t.Resource}
		return &Refusal{Opening: fmt.Sprintf("%s %q is forbidden: %s", resource, t.Name, first.Server)}
	case first.Server != "":
		return &Refusal{Opening: first.Server}
	}
	return &Refusal{Opening: first.Message}
}

const separator = ", "

func (r *Refusal) String() string {
	opening, closing := r.ends()
	return opening + strings.Join(r.Causes, separator) + closing
}

func (r *Refusal) ends() (opening, closing string) {
	if len(r.Causes) > 1 {
		return r.Opening + "[", "]"
	}
	return r.Opening, ""
}

// Contains reports whether the refusal has a text, for some order of its causes.
func (r *Refusal) Contains(text string) bool {
	if strings.Contains(r.String(), text) {
		return true
	}
	if len(r.Causes) < 2 {
		return false
	}
	opening, closing := r.ends()
	m := matcher{causes: r.Causes, isUsed: make([]bool, len(r.Causes)), closing: closing, steps: maxMatchSteps}
	m.isFromStart = true
	for rest := range afterSuffixes(opening, text) {
		if m.continues(rest, 0) {
			return true
		}
	}
	m.isFromStart = false
	for i, cause := range r.Causes {
		m.isUsed[i] = true
		if strings.Contains(cause+closing, text) || strings.Contains(cause+separator, text) {
			return true
		}
		for rest := range afterSuffixes(cause+separator, text) {
			if m.continues(rest, 1) {
				return true
			}
		}
		m.isUsed[i] = false
	}
	return false
}

// afterSuffixes yields what is left of the text after each end of the piece that it starts with.
func afterSuffixes(piece, text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for length := min(len(piece), len(text)); length > 0; length-- {
			if strings.HasSuffix(piece, text[:length]) && !yield(text[length:]) {
				return
			}
		}
	}
}

// maxMatchSteps bounds the search among causes that are made of each other's texts.
const maxMatchSteps = 1_000_000

type matcher struct {
	causes  []string
	isUsed  []bool
	closing string
	steps   int
	// isFromStart says that the text has the opening bracket, so that it may close only after every cause.
	isFromStart bool
}

// continues reports whether unused causes, one after the other, start with the text.
func (m *matcher) continues(text string, used int) bool {
	isLast := used == len(m.causes)-1
	for i, cause := range m.causes {
		if m.steps--; m.isUsed[i] || m.steps < 0 {
			continue
		}
		switch {
		case strings.HasPrefix(cause, text),
			!isLast && strings.HasPrefix(cause+separator, text),
			(isLast || !m.isFromStart) && text == cause+m.closing:
			return true
		}
		if rest, isPrefix := strings.CutPrefix(text, cause+separator); isPrefix {
			m.isUsed[i] = true
			found := m.continues(rest, used+1)
			m.isUsed[i] = false
			if found {
				return true
			}
		}
	}
	return false
}
