package encode

import (
	"fmt"
	"math"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A format is one that the server checks strings against.
type format struct {
	// pattern matches all strings of the format and, if it is exact, no others.
	pattern string
	exact   bool
	longest int // the greatest length, or 0 for no limit
	sample  func(n int) string
}

func numbered(layout string) func(int) string {
	return func(n int) string { return fmt.Sprintf(layout, n) }
}

func named(before, after string) func(int) string {
	return func(n int) string { return logic.Numbered(before, n-1) + after }
}

func fixed(text string) func(int) string { return func(int) string { return text } }

const (
	dnsLabel = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	dnsName  = `^` + dnsLabel + `(\.` + dnsLabel + `)*$`
	base64   = `[A-Za-z0-9+/]`
	day      = `^\d{4}-\d\d-\d\d`
)

// formats are named without hyphens, which the server ignores.
var formats = map[string]format{
	"bsonobjectid": {pattern: `^[0-9a-fA-F]{24}$`, exact: true, sample: numbered("%024x")},
	"byte":         {pattern: `^(` + base64 + `{4})*` + base64 + `{2}(==|` + base64 + `=|` + base64 + `{2})$`, exact: true, sample: func(n int) string { return strings.Repeat("ZXhh", n-1) + "ZXhhbXBsZQ==" }},
	"cidr":         {pattern: `^[0-9a-fA-F:.]{2,}/\d+$`, sample: func(n int) string { return fmt.Sprintf("10.%d.%d.0/24", n/256, n%256) }},
	"creditcard":   {pattern: `(?s)(\d.*){13}`, sample: fixed("4111111111111111")},
	"date":         {pattern: day + `$`, sample: numbered("2%03d-01-01")},
	"datetime":     {pattern: day + `[Tt]\d\d:\d\d:\d\d(?s:.)`, sample: numbered("2%03d-01-01T00:00:00Z")},
	"duration":     {pattern: `\d`, sample: numbered("%dm")},
	"email":        {pattern: `(?s).@.`, sample: named("user", "@example.com")},
	"hexcolor":     {pattern: `^#?([0-9a-fA-F]{3}){1,2}$`, exact: true, sample: numbered("#%06x")},
	"hostname":     {pattern: `^\S+$`, longest: 255, sample: named("example", ".com")},
	"ipv4":         {pattern: `^[0-9a-fA-F:]*\d(\.\d+){3}$`, sample: func(n int) string { return fmt.Sprintf("192.0.%d.%d", 2+n/256, n%256) }},
	"ipv6":         {pattern: `^[0-9a-fA-F]*:[0-9a-fA-F:.]+$`, longest: 45, sample: numbered("2001:db8::%x")},
	"isbn":         {pattern: `(?s)(\d.*){9}`, sample: fixed("0321751043")},
	"isbn10":       {pattern: `(?s)(\d.*){9}`, sample: fixed("0321751043")},
	"isbn13":       {pattern: `(?s)(\d.*){13}`, sample: fixed("978-0321751041")},
	"k8slongname":  {pattern: dnsName, exact: true, longest: strfmt.LongNameMaxLength, sample: named("example", "")},
	"k8sshortname": {pattern: `^` + dnsLabel + `$`, exact: true, longest: strfmt.ShortNameMaxLength, sample: named("example", "")},
	"mac":          {pattern: `^[-0-9a-fA-F:.]{12,59}$`, sample: numbered("00:00:5e:00:53:%02x")},
	"password":     {pattern: ``, exact: true, sample: named("example", "")},
	"rgbcolor":     {pattern: `^rgb\(`, sample: numbered("rgb(0,0,%d)")},
	"ssn":          {pattern: `^\d{3}[- ]\d\d[- ]\d{4}$`, exact: true, sample: numbered("000-00-%04d")},
	"uri":          {pattern: `[:/*]`, sample: named("https://example.com/page", "")},
	"uuid":         {pattern: strfmt.UUIDPattern, exact: true, sample: numbered("00000000-0000-4000-8000-%012x")},
	"uuid3":        {pattern: strfmt.UUID3Pattern, exact: true, sample: numbered("00000000-0000-3000-8000-%012x")},
	"uuid4":        {pattern: strfmt.UUID4Pattern, exact: true, sample: numbered("00000000-0000-4000-8000-%012x")},
	"uuid5":        {pattern: strfmt.UUID5Pattern, exact: true, sample: numbered("00000000-0000-5000-8000-%012x")},
}

// formatFormula encodes a format. It ignores one quirk of the validator, which
// accepts a list in place of a string with a format.
func formatFormula(s *schema.Props, n *Node) *logic.Formula {
	within := func(low, high float64) *logic.Formula {
		return logic.When(logic.Number, logic.And(logic.AtLeast(low), logic.Not(logic.Above(high))))
	}
	name := strings.ReplaceAll(s.Format, "-", "")
	switch _, known := formats[name]; {
	case isNameFormat(s) && !n.has(release.NameFormats):
		return logic.True
	case s.XIntOrString || n.kindsIn(s)&logic.String != 0 && s.Type != "":
		return logic.When(logic.String, stringsOf(name))
	case s.Type == "" && known:
		return logic.Or(logic.Is(logic.List), stringsOf(name))
	case !n.has(release.NumberRanges):
		return logic.True
	case s.Type == "integer" && s.Format == "int32":
		return within(math.MinInt32, math.MaxInt32)
	case s.Type == "number" && s.Format == "float":
		return within(-math.MaxFloat32, math.MaxFloat32)
	}
	return logic.True
}

// stringsOf holds for the strings of a format.
func stringsOf(name string) *logic.Formula {
	f, known := formats[name]
	if !known {
		return logic.True
	}
	sample := func(serial, length int) any { return padded(name, f.sample(serial+1), length) }
	parts := []*logic.Formula{logic.Suggest(sample), logic.Matches(f.pattern)}
	if f.longest > 0 {
		parts = append(parts, logic.Not(logic.SizeAtLeast(int64(f.longest)+1)))
	}
	passes := func(name string) *logic.Formula {
		return logic.Passes(logic.Predicate{Name: "format " + name, Constants: []any{f.sample(1), f.sample(100)}, Holds: func(value any) bool {
			text, isText := value.(string)
			return isText && strfmt.Default.Validates(name, text)
		}})
	}
	if name == "isbn" {
		parts = append(parts, logic.Or(passes("isbn10"), passes("isbn13")))
	} else if !f.exact {
		parts = append(parts, passes(name))
	}
	return logic.And(parts...)
}

// padded pads a sample to a length, where the format allows.
func padded(name, sample string, length int) string {
	padding := func(filler string) string {
		return strings.Repeat(filler, max(0, length-len(sample)+len(filler)-1)/len(filler))
	}
	switch name {
	case "hostname":
		return padding("a.") + sample
	case "email":
		return padding("a") + sample
	case "uri":
		return sample + padding("a")
	case "duration":
		return padding("0") + sample
	case "datetime":
		if fraction := padding("0"); fraction != "" {
			return strings.Replace(sample, "Z", "."+fraction+"Z", 1)
		}
	}
	return sample
}

// fitsType reports whether a limit is in the range of the schema's type. If not, the validator refuses every number.
func fitsType(s *schema.Props, limit float64) bool {
	return s.XIntOrString || validate.IsValueValidAgainstRange(limit, s.Type, rangeFormat(s), "", "") == nil
}

func rangeFormat(s *schema.Props) string {
	if s.Type == "integer" && s.Format == "int32" || s.Type == "number" && s.Format == "float" {
		return s.Format
	}
	return ""
}
