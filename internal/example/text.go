package example

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/schema"
)

const (
	placeholder = "example"
	maxText     = 1024
	maxLiterals = 6
)

// texts returns at least one string, within the length and pattern if it can.
func texts(s *schema.Props, serial int) (options []string) {
	minLength := int(min(orZero(s.MinLength), maxText))
	word := placeholder + suffix(serial)
	var tries []string
	if preset, ok := orZero(s.Default).(string); ok && serial == 0 {
		tries = append(tries, preset)
	}
	if sample := formatSample(s.Format, serial); sample != "" {
		tries = append(tries, sample)
	}
	tries = append(tries, word+strings.Repeat("x", max(0, minLength-len(word))))
	if s.MaxLength != nil && *s.MaxLength >= 0 && *s.MaxLength < int64(len(word)) {
		tries = append(tries, placeholder[:max(0, int(*s.MaxLength)-len(suffix(serial)))]+suffix(serial))
	}
	if s.Pattern != "" || len(s.XValidations) > 0 {
		// Shapes that patterns and rules often ask for read better than generated text.
		for _, format := range []string{"hostname", "uri", "duration", "cidr", "ipv4"} {
			tries = append(tries, formatSample(format, serial))
		}
	}
	tries = slices.Concat(tries, literals(s.XValidations), matches(s.Pattern, minLength, serial))
	pattern, err := regexp.Compile(s.Pattern)
	for _, text := range tries {
		length := utf8.RuneCountInString(text)
		fits := length >= minLength && (s.MaxLength == nil || int64(length) <= *s.MaxLength)
		if fits && (err != nil || pattern.MatchString(text)) && !slices.Contains(options, text) {
			options = append(options, text)
		}
	}
	if len(options) == 0 {
		return []string{word}
	}
	return options
}

// literals returns the first strings that rules quote: what they compare with,
// or what their messages suggest.
func literals(all rules) (found []string) {
	for _, rule := range all {
		for i, part := range strings.Split(strings.ReplaceAll(rule.Rule+rule.Message, `"`, "'"), "'") {
			if i%2 == 1 && len(found) < maxLiterals && !slices.Contains(found, part) {
				found = append(found, part)
			}
		}
	}
	return found
}

// formatSample returns a value of a format that the server checks, or "".
func formatSample(format string, serial int) string {
	n := serial + 1
	switch format = strings.ReplaceAll(format, "-", ""); format {
	case "bsonobjectid":
		return fmt.Sprintf("%024x", n)
	case "uri":
		return "https://example.com/" + suffix(serial)
	case "email":
		return "user" + suffix(serial) + "@example.com"
	case "hostname":
		return placeholder + suffix(serial) + ".com"
	case "ipv4":
		return fmt.Sprintf("192.0.2.%d", n%256)
	case "ipv6":
		return fmt.Sprintf("2001:db8::%x", n)
	case "cidr":
		return fmt.Sprintf("10.%d.0.0/16", serial%256)
	case "mac":
		return fmt.Sprintf("00:00:5e:00:53:%02x", n%256)
	case "uuid":
		return formatSample("uuid4", serial)
	case "uuid3", "uuid4", "uuid5":
		return fmt.Sprintf("00000000-0000-%s000-8000-%012x", format[len("uuid"):], n)
	case "isbn", "isbn10":
		return "0321751043"
	case "isbn13":
		return "978-0321751041"
	case "creditcard":
		return "4111111111111111"
	case "ssn":
		return fmt.Sprintf("000-00-%04d", n)
	case "hexcolor":
		return fmt.Sprintf("#%06x", serial)
	case "rgbcolor":
		return fmt.Sprintf("rgb(0,0,%d)", serial%256)
	case "byte":
		return strings.Repeat("ZXhh", serial) + "ZXhhbXBsZQ=="
	case "date":
		return fmt.Sprintf("%d-01-01", 2025+serial)
	case "datetime":
		return formatSample("date", serial) + "T00:00:00Z"
	case "duration":
		return fmt.Sprintf("%dm", n)
	}
	return ""
}
