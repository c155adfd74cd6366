package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

const (
	longestText = 80 // code points of a pattern or rule that a message repeats
	implied     = "all that the old schema accepts meets it"
)

var valueText = prose.Value

var capital = regexp.MustCompile(`[A-Z]`)

func kebab(keyword string) string {
	return strings.ToLower(capital.ReplaceAllString(strings.TrimPrefix(keyword, "x-kubernetes-"), "-$0"))
}

// failing asks for a value that fails a check.
func (s *location) failing(check *logic.Formula) question {
	return question{location: s, breaks: logic.And(logic.Not(logic.Is(logic.Null)), logic.Not(check))}
}

type checkID struct{ keyword, field string }

func idOf(check encode.Check) checkID { return checkID{check.Keyword, check.Field} }

func indexChecks(checks []encode.Check) map[checkID]*encode.Check {
	index := make(map[checkID]*encode.Check, len(checks))
	for i, check := range checks {
		index[idOf(check)] = &checks[i]
	}
	return index
}

// compareChecks reports the changes to keywords. If no value has both the old
// and the new type, it reports only the type.
func (c *comparer) compareChecks(s *location) {
	typesOverlap := s.old.Kinds()&s.new.Kinds() != 0
	before, after := s.old.Checks(), s.new.Checks()
	oldChecks, newChecks := indexChecks(before), indexChecks(after)
	for _, is := range after {
		was := oldChecks[idOf(is)]
		switch {
		case c.shouldStop() || is.Keyword == schema.Embedded || !typesOverlap && is.Keyword != "type":
		case was == nil || was.Text != is.Text:
			c.compareCheck(s, was, &is)
		case s.mayJudgeDifferently(is.Keyword):
			c.noteUnlessCompatible(func() {
				change := c.note(s, is.At, kebab(is.Keyword)+"-affected", "%s is the same, but what it checks is not", is.Keyword)
				change.between(checkValue(was), checkValue(&is))
				c.decide(change, s.failing(is.Formula), "")
			})
		}
	}
	for _, was := range before {
		switch {
		case newChecks[idOf(was)] != nil || !typesOverlap:
		case was.Keyword == schema.Embedded || was.Keyword == encode.Scale:
		// compareEmbedding and compareSubresources report these.
		case was.Keyword == "required":
			if field := s.field(was.Field); field.old != nil && field.new != nil {
				c.note(field, nil, "required-removed", "the field is no longer required")
			}
		case was.Keyword == schema.ListType:
			change := c.noteRemoval(s, was.At, "list-type-changed", "the list type changes from %s to atomic", was.Text)
			change.between(checkValue(&was), "")
			change.Reason = mergesDifferently
			s.judgeListOwners(change)
		default:
			c.noteRemoval(s, was.At, kebab(was.Keyword)+"-removed", "%s is removed", describe(&was)).between(checkValue(&was), "")
		}
	}
}

// mayJudgeDifferently reports whether an unchanged keyword can have another outcome than before.
func (s *location) mayJudgeDifferently(keyword string) bool {
	switch keyword {
	case "minimum", "maximum", "multipleOf", "format":
		return s.old.Kinds() != s.new.Kinds() || s.old.Format != s.new.Format
	case "type": // on some releases a format lets strings through
		return s.old.Kinds() != s.new.Kinds()
	case "minProperties", "maxProperties":
		return s.new.InputChanged()
	}
	return readsBelow(keyword) && s.new.InputChanged()
}

// readsBelow reports whether a keyword looks at the fields or items of a value.
func readsBelow(keyword string) bool {
	return schema.IsJunctor(keyword) || keyword == "enum" || keyword == schema.ListType || keyword == encode.Scale
}

// changesCorrelation reports whether new list keys can give a rule on an item another oldSelf than before.
func (s *location) changesCorrelation() bool {
	isAffected := func(r encode.Rule) bool { return r.IsTransition && (r.OptionalOld || !s.onlyGainsKeys()) }
	return len(s.old.XListMapKeys) > 0 && hasRule(s.new.Items(), isAffected)
}

// hasRule reports whether a rule at or below a node matches.
func hasRule(n *encode.Node, matches func(encode.Rule) bool) bool {
	if n == nil || !n.IsDeclared {
		return false
	}
	return hasRule(n.Items(), matches) ||
		hasRule(n.Others(), matches) ||
		slices.ContainsFunc(n.Rules(), matches) ||
		slices.ContainsFunc(n.Names(), func(name string) bool { return hasRule(n.Field(name), matches) })
}

// noteUnlessCompatible runs comparisons, and drops the compatible changes that they add.
func (c *comparer) noteUnlessCompatible(compare func()) {
	count := len(c.changes)
	compare()
	kept := slices.DeleteFunc(c.changes[count:], func(c *change) bool { return c.Impact == diag.Compatible })
	c.changes = append(c.changes[:count], kept...)
}

func describe(check *encode.Check) string {
	if schema.IsJunctor(check.Keyword) {
		return check.Keyword
	}
	return check.Keyword + " " + prose.Shorten(check.Text, longestText)
}

// compareCheck reports a check that has another value, or is new if was is nil.
func (c *comparer) compareCheck(s *location, was, is *encode.Check) {
	name, compatibleReason := kebab(is.Keyword), implied
	var change *change
	switch {
	case is.Keyword == "required":
		change = c.note(s, is.At, "required-added", "the field is now required")
		compatibleReason = "every object has it, or gets its default"
		field := s.field(is.Field)
		change.placeAt(field)
		if field.old == nil {
			change.Message = "the field is new, and required"
		}
	case is.Keyword == encode.Scale:
		change = c.note(s, nil, "scale-subresource-added", "the scale subresource now reads %s", is.Text)
	case is.Keyword == schema.ListType:
		text := "atomic"
		if was != nil {
			text = was.Text
		}
		change = c.note(s, is.At, "list-type-changed", "the list type changes from %s to %s", text, is.Text)
		compatibleReason = "no list repeats an item in that sense, but " + mergesDifferently
	case was == nil:
		change = c.note(s, is.At, name+"-added", "%s is new", describe(is))
	case is.Keyword == "enum":
		change, compatibleReason = c.noteEnum(s, is.At)
	case schema.IsJunctor(is.Keyword):
		change = c.note(s, is.At, name+"-changed", "%s changes", is.Keyword)
	case was.Limit != is.Limit && is.Keyword != "multipleOf":
		isRaised := is.Limit > was.Limit
		verb := "lowered"
		if isRaised {
			verb = "raised"
		}
		change = c.note(s, is.At, name+"-"+verb, "%s is %s from %s to %s", is.Keyword, verb, was.Text, is.Text)
		isMinimum := strings.HasPrefix(is.Keyword, "min")
		if isMinimum != isRaised {
			compatibleReason = "" // a looser limit needs no explanation
		}
	default:
		change = c.note(s, is.At, name+"-changed", "%s changes from %s to %s", is.Keyword, prose.Shorten(was.Text, longestText), prose.Shorten(is.Text, longestText))
	}
	// The field identifies a change to required, and noteEnum keeps only the values that differ.
	if isEnumEdit := is.Keyword == "enum" && was != nil; is.Keyword != "required" && !isEnumEdit {
		change.between(checkValue(was), checkValue(is))
	}
	if is.Keyword == "format" && s.new.Kinds()&logic.String == 0 && is.Formula != logic.True {
		change.Message += ", which Kubernetes " + release.NumberRanges.Since() + " and later enforce"
	}
	q := s.failing(is.Formula)
	q.field = is.Field
	if was != nil {
		q.replaces = was.Formula
	}
	// A new object is judged without the status, which then gets its default.
	q.rewritten = s.parent == nil && is.Field == "status"
	c.decide(change, q, compatibleReason)
	if is.Keyword == schema.ListType && change.Impact == diag.Compatible && s.changesCorrelation() {
		change.Impact, change.Reason = diag.Undecided, "the keys decide which old item a transition rule sees, so an update may now be refused"
	}
	if is.Keyword == schema.ListType {
		s.judgeListOwners(change)
	}
}

func (c *comparer) noteEnum(s *location, at diag.Path) (_ *change, compatibleReason string) {
	onlyIn := func(a, b *encode.Node) (texts, values []string) {
		inOther := make(map[string]bool, len(b.Enum))
		for _, value := range b.Enum {
			inOther[encode.JSONText(value)] = true
		}
		for _, value := range a.Enum {
			if whole := encode.JSONText(value); !inOther[whole] {
				texts, values = append(texts, valueText(value)), append(values, whole)
			}
		}
		return texts, values
	}
	lost, lostValues := onlyIn(s.old, s.new)
	gained, gainedValues := onlyIn(s.new, s.old)
	if len(lost) == 0 {
		return c.note(s, at, "enum-value-added", "the enum gains %s", prose.List(gained, "and")).between("", setValue(gainedValues)), ""
	}
	change := c.note(s, at, "enum-value-removed", "the enum loses %s", prose.List(lost, "and"))
	change.between(setValue(lostValues), setValue(gainedValues))
	if len(gained) > 0 {
		change.Message += ", and gains " + prose.List(gained, "and")
	}
	return change, "the old schema refused that for another reason"
}
