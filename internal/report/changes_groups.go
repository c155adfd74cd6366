package report

import (
	"fmt"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// maxRepeats is how many further places of one change are listed.
const maxRepeats = 10

// sections groups the changes that repeat, and parts those that need attention from the rest.
func sections(c *diag.Comparison) (open, accepted, compatible []diag.ChangeGroup) {
	for _, group := range diag.GroupChanges(c.Changes) {
		switch {
		case group[0].Impact == diag.Compatible:
			compatible = append(compatible, group)
		case group[0].IsAccepted():
			accepted = append(accepted, group)
		default:
			open = append(open, group)
		}
	}
	return open, accepted, compatible
}

// otherPlaces ends a line that stands for a whole group.
func otherPlaces(group diag.ChangeGroup) string {
	if len(group) == 1 {
		return ""
	}
	return " (and in " + prose.Count(len(group)-1, "more place") + ")"
}

func repeatsTitle(group diag.ChangeGroup) string {
	return "the same change in " + prose.Count(len(group)-1, "more place") + ":"
}

// repeatLines lists the places of a group after its first, as printable text.
func repeatLines(group diag.ChangeGroup) (lines []string) {
	repeats := group[1:]
	for _, c := range repeats[:min(len(repeats), maxRepeats)] {
		subject := subjectOf(c)
		if c.Field != "" {
			subject = c.Field + " in " + subject
		}
		lines = append(lines, place(c.File, c.Position)+": "+prose.Printable(subject))
	}
	if len(repeats) > maxRepeats {
		lines = append(lines, fmt.Sprintf("and %d more: -o json has them all", len(repeats)-maxRepeats))
	}
	return lines
}
