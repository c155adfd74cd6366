package jsonschema

import (
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

const (
	datePattern      = `[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])`
	octetPattern     = `0*(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])`
	ipv4Pattern      = `(` + octetPattern + `\.){3}` + octetPattern
	ipv6Pattern      = `[0-9A-Fa-f]*:[0-9A-Fa-f:.]+`
	labelPattern     = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	subdomainPattern = labelPattern + `(\.` + labelPattern + `)*`
)

// formats holds, for each string format that the server checks, a pattern that
// all its values match, or "". The format keyword itself is never published:
// JSON Schema gives the same names other meanings, and consumers enforce them.
var formats = map[string]string{
	"bsonobjectid": `^[0-9A-Fa-f]{24}$`,
	"byte":         `^[A-Za-z0-9+/=\r\n]*$`,
	"cidr":         `^(` + ipv4Pattern + `|` + ipv6Pattern + `)/[0-9]+$`,
	"creditcard":   "",
	"date":         `^` + datePattern + `$`,
	"datetime":     `^` + datePattern + `[Tt]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})([Tt]|$)`,
	"duration":     `^[+-]?0$|[0-9]\.?\s*[A-Za-zµμ]`,
	"email":        `@`,
	"hexcolor":     `^#?([0-9A-Fa-f]{3}|[0-9A-Fa-f]{6})$`,
	"hostname":     `^[^ /:@_]+$`,
	"ipv4":         `^([0-9A-Fa-f:]*:)?` + ipv4Pattern + `$`,
	"ipv6":         `^` + ipv6Pattern + `$`,
	"isbn":         "",
	"isbn10":       "",
	"isbn13":       "",
	"k8slongname":  `^` + subdomainPattern + `$`,
	"k8sshortname": `^` + labelPattern + `$`,
	"mac":          `^[0-9A-Fa-f:.-]{12,}$`,
	"rgbcolor":     `^rgb\(`,
	"ssn":          `^[0-9]{3}[- ]?[0-9]{2}[- ]?[0-9]{4}$`,
	"uri":          `^([A-Za-z][A-Za-z0-9+.-]*:|/|\*$)`,
	"uuid":         strfmt.UUIDPattern,
	"uuid3":        strfmt.UUID3Pattern,
	"uuid4":        strfmt.UUID4Pattern,
	"uuid5":        strfmt.UUID5Pattern,
}

func (t *translator) format(n *node, s *schema.Node) {
	pattern, checked := formats[strings.ReplaceAll(s.Format, "-", "")]
	if !checked || s.Type != "" && s.Type != "string" {
		return
	}
	if pattern == "" {
		t.leaveOut(s, "format", "a pattern cannot verify a checksum")
		return
	}
	t.loosened++
	if n.Pattern != "" {
		n.AllOf = append(n.AllOf, &node{})
		n = n.AllOf[len(n.AllOf)-1]
	}
	n.Pattern, _ = portable(pattern) // a test covers the table
	n.PatternError = "String is not in the format " + s.Format
}
