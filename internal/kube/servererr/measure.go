package servererr

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// IsBadQuantity reports whether the rule stopped because quantity() could not read its argument.
func (r Rule) IsBadQuantity() bool {
	texts := []string{resource.ErrFormatWrong.Error(), resource.ErrNumeric.Error(), resource.ErrSuffix.Error()}
	return r.Outcome == RuleNotEvaluated && slices.Contains(texts, r.Text)
}

// IsBadDuration reports whether the rule stopped because duration() could not read its argument.
func (r Rule) IsBadDuration() bool {
	return r.Outcome == RuleNotEvaluated && r.Text == "type conversion error from 'string' to 'google.protobuf.Duration'"
}
