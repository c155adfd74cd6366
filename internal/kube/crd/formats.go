package crd

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// askAboutFormat asks now what adapt and formatsOf will ask when a value first reaches the
// node, so that only releases which agree on it share the version.
func askAboutFormat(b *release.Behavior, s *schema.Props) {
	if s.Format == "uri" || s.Format == "mac" {
		formatsOf(b)
	}
	if s.Format != "" || s.Type == "integer" {
		own := schema.Props{Type: s.Type, XIntOrString: s.XIntOrString, Format: s.Format, Minimum: s.Minimum, Maximum: s.Maximum, MultipleOf: s.MultipleOf}
		_ = validation.ConvertJSONSchemaPropsWithPostProcess(&own, &spec.Schema{}, func(s *spec.Schema) error { return adapt(b, s) })
	}
}

// adapt makes the newest validator treat a node as the release does.
func adapt(b *release.Behavior, s *spec.Schema) error {
	// Before the fixed list, the validator saw every format that it had.
	if !isNameFormat(s.Format) && s.Type.Contains("string") && strfmt.Default.ContainsName(s.Format) && !knowsFormat(b, "string", s.Format) && !b.Has(release.FixedFormats) {
		return nil
	}
	if len(s.Type) == 1 && opensType(b, s.Type[0], s.Format) {
		return nil
	}
	if err := validation.StripUnsupportedFormatsPostProcessorForVersion(formatsVersion(b, s.Format))(s); err != nil {
		return err
	}
	if len(s.Type) != 1 {
		return nil
	}
	oddBound := s.Type[0] == "integer" && slices.ContainsFunc([]*float64{s.Minimum, s.Maximum, s.MultipleOf}, isNoInteger)
	if (oddBound || s.Format != "" && s.Type[0] != "string") && !b.Has(release.NumberRanges) {
		s.Format = ""
		if oddBound {
			// The validator holds bounds to the type only when there is just one.
			s.Type = append(s.Type, s.Type[0])
		}
	}
	return nil
}

func isNoInteger(bound *float64) bool {
	return bound != nil && (*bound != math.Trunc(*bound) || math.Abs(*bound) >= math.MaxInt64)
}

// formatsOf returns the release's checks of string formats. Two of them call
// Go's standard library, and so follow the Go that the server was built with.
func formatsOf(b *release.Behavior) strfmt.Registry {
	if b.Has(release.StrictHostsInURIs) {
		return strfmt.Default
	}
	return olderFormats{strfmt.Default, b.Has(release.BracketedHosts)}
}

type olderFormats struct {
	strfmt.Registry
	checksBrackets bool
}

// uriWithHost has the parts of a URI before its host, the host without its port, and the rest.
var uriWithHost = regexp.MustCompile(`^([^:/?#]+://(?:[^/?#]*@)?)([^\[/?#]*)(:[^:/?#]*(?:[/?#].*)?)$`)

var bracketedHost = regexp.MustCompile(`^([^:/?#]+://(?:[^/?#]*@)?)\[[\w.:-]*\]`)

func (f olderFormats) Validates(format, text string) bool {
	switch format {
	case "uri":
		if parts := uriWithHost.FindStringSubmatch(text); parts != nil {
			text = parts[1] + strings.ReplaceAll(parts[2], ":", "-") + parts[3]
		}
		if !f.checksBrackets {
			text = bracketedHost.ReplaceAllString(text, "${1}[::1]")
		}
	case "mac":
		if !strings.ContainsAny(text, ":-.") {
			return false
		}
	}
	return f.Registry.Validates(format, text)
}
