package encode

import (
	"fmt"
	"math"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A format is one that the server checks strings against.
type format struct {
	// pattern matches all strings of the format and, if it is exact, no others.
	pattern string
	exact   bool
	longest int // or 0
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
	"bsonobjectid": {`^[0-9a-fA-F]{24}$`, true, 0, numbered("%024x")},
	"byte":         {`^(` + base64 + `{4})*` + base64 + `{2}(==|` + base64 + `=|` + base64 + `{2})$`, true, 0, func(n int) string { return strings.Repeat("ZXhh", n-1) + "ZXhhbXBsZQ==" }},
	"cidr":         {`^[0-9a-fA-F:.]{2,}/\d+$`, false, 0, func(n int) string { return fmt.Sprintf("10.%d.%d.0/24", n/256, n%256) }},
	"creditcard":   {`(?s)(\d.*){13}`, false, 0, fixed("4111111111111111")},
	"date":         {day + `$`, false, 0, numbered("2%03d-01-01")},
	"datetime":     {day + `[Tt]\d\d:\d\d:\d\d(?s:.)`, false, 0, numbered("2%03d-01-01T00:00:00Z")},
	"duration":     {`\d`, false, 0, numbered("%dm")},
	"email":        {`(?s).@.`, false, 0, named("user", "@example.com")},
	"hexcolor":     {`^#?([0-9a-fA-F]{3}){1,2}$`, true, 0, numbered("#%06x")},
	"hostname":     {`^\S+$`, false, 255, named("example", ".com")},
	"ipv4":         {`^[0-9a-fA-F:]*\d(\.\d+){3}$`, false, 0, func(n int) string { return fmt.Sprintf("192.0.%d.%d", 2+n/256, n%256) }},
	"ipv6":         {`^[0-9a-fA-F]*:[0-9a-fA-F:.]+$`, false, 45, numbered("2001:db8::%x")},
	"isbn":         {`(?s)(\d.*){9}`, false, 0, fixed("0321751043")},
	"isbn10":       {`(?s)(\d.*){9}`, false, 0, fixed("0321751043")},
	"isbn13":       {`(?s)(\d.*){13}`, false, 0, fixed("978-0321751041")},
	"k8slongname":  {dnsName, true, strfmt.LongNameMaxLength, named("example", "")},
	"k8sshortname": {`^` + dnsLabel + `$`, true, strfmt.ShortNameMaxLength, named("example", "")},
	"mac":          {`^[-0-9a-fA-F:.]{12,59}$`, false, 0, numbered("00:00:5e:00:53:%02x")},
	"password":     {``, true, 0, named("example", "")},
	"rgbcolor":     {`^rgb\(`, false, 0, numbered("rgb(0,0,%d)")},
	"ssn":          {`^\d{3}[- ]\d\d[- ]\d{4}$`, true, 0, numbered("000-00-%04d")},
	"uri":          {`[:/*]`, false, 0, named("https://example.com/page", "")},
	"uuid":         {strfmt.UUIDPattern, true, 0, numbered("00000000-0000-4000-8000-%012x")},
	"uuid3":        {strfmt.UUID3Pattern, true, 0, numbered("00000000-0000-3000-8000-%012x")},
	"uuid4":        {strfmt.UUID4Pattern, true, 0, numbered("00000000-0000-4000-8000-%012x")},
	"uuid5":        {strfmt.UUID5Pattern, true, 0, numbered("00000000-0000-5000-8000-%012x")},
}

// formatFormula leaves out that the validator lets a list pass for a string with a format.
func formatFormula(s *schema.Props) *logic.Formula {
	within := func(low, high float64) *logic.Formula {
		return logic.When(logic.Number, logic.And(logic.AtLeast(low), logic.Not(logic.Above(high))))
	}
	name := strings.ReplaceAll(s.Format, "-", "")
	switch _, known := formats[name]; {
	case s.XIntOrString || s.Type == "string":
		return logic.When(logic.String, stringsOf(name))
	case s.Type == "" && known:
		return logic.Or(logic.Is(logic.List), stringsOf(name))
	case s.Type == "integer" && s.Format == "int32":
		return within(math.MinInt32, math.MaxInt32)
	case s.Type == "number" && s.Format == "float":
		return within(-math.MaxFloat32, math.MaxFloat32)
	}
	return logic.True
}

func stringsOf(name string) *logic.Formula {
	f, known := formats[name]
	if !known {
		return logic.True
	}
	parts := []*logic.Formula{logic.Suggest(func(serial, length int) any { return stretched(name, f.sample(serial+1), length) }), logic.Matches(f.pattern)}
	if f.longest > 0 {
		parts = append(parts, logic.Not(logic.SizeAtLeast(int64(f.longest)+1)))
	}
	passes := func(name string) *logic.Formula {
		return logic.Passes(logic.Test{Name: "format " + name, Constants: []any{f.sample(1), f.sample(100)}, Holds: func(value any) bool {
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

// stretched pads a sample to a length, where the format allows.
func stretched(name, sample string, length int) string {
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

// fitsType reports whether the validator can hold a number to a limit. If not, it refuses them all.
func fitsType(s *schema.Props, limit float64) bool {
	return s.XIntOrString || validate.IsValueValidAgainstRange(limit, s.Type, rangeFormat(s), "", "") == nil
}

func rangeFormat(s *schema.Props) string {
	if s.Type == "integer" && s.Format == "int32" || s.Type == "number" && s.Format == "float" {
		return s.Format
	}
	return ""
}
