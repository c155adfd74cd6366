package explain

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/internal/prose"
)

// A Measure is a kind of string that holds a number and a unit.
type Measure struct {
	Name string
	// Parses reports whether Kubernetes itself can read the text.
	Parses func(text string) bool

	// examples are for a text that cannot be respelt. A pattern that matches one may be for this measure.
	examples []string
	// respell returns what the text may mean: for each reading, its spellings with the best first.
	respell func(text string) [][]string
}

// The measures.
var (
	Quantity = &Measure{
		Name:     "quantity",
		examples: []string{"2Gi", "2GiB", "500m"},
		respell:  respellQuantity,
		Parses: func(text string) bool {
			_, err := resource.ParseQuantity(text)
			return err == nil
		},
	}
	Duration = &Measure{
		Name:     "duration",
		examples: []string{"30s", "1h30m", "24h"},
		respell:  respellDuration,
		Parses: func(text string) bool {
			_, err := time.ParseDuration(text)
			return err == nil
		},
	}
)

// MeasureOf tells from the strings that a check accepts which measure it is
// for, since every project writes its own pattern. It returns nil for none.
func MeasureOf(accepts func(string) bool) *Measure {
	if slices.ContainsFunc([]string{"abc", "s", "Gi", "1x", "1q1", "1 2 3"}, accepts) {
		return nil
	}
	isDuration := slices.ContainsFunc(Duration.examples, accepts)
	isQuantity := accepts("2Gi") || accepts("2GiB")
	switch {
	case isDuration == isQuantity:
		return nil
	case isDuration:
		return Duration
	}
	return Quantity
}

// Respellings returns the accepted ways to write what the text seems to mean.
func (m *Measure) Respellings(text string, accepts func(string) bool) (found []string) {
	if len(text) > prose.LongestValue {
		return nil
	}
	for _, spellings := range m.respell(strings.TrimSpace(text)) {
		if i := slices.IndexFunc(spellings, accepts); i >= 0 {
			found = append(found, spellings[i])
		}
	}
	return found
}

// Advice says how to write the text so that it is accepted.
func (m *Measure) Advice(text string, accepts func(string) bool) string {
	if respellings := m.Respellings(text, accepts); len(respellings) > 0 {
		return "write " + prose.List(respellings, "or")
	}
	examples := slices.DeleteFunc(slices.Clone(m.examples), func(example string) bool { return !accepts(example) })
	return "write a number and a unit, as in " + prose.List(examples, "or")
}

var quantityParts = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?)\s*(?:(milli(?:cores?|cpus?)?|mcpus?)|cores?|v?cpus?|b|bytes?|([kmgtpe])(i|ibi|ebi|ilo|ega|iga|era|eta|xa)?(?:b|bytes?|s)?)?$`)

func respellQuantity(text string) [][]string {
	match := quantityParts.FindStringSubmatch(withDecimalPoint(text))
	if match == nil {
		return nil
	}
	number, milli, prefix, infix := match[1], match[2], strings.ToUpper(match[3]), strings.ToLower(match[4])
	unit := strings.TrimSpace(strings.TrimLeft(text, "0123456789.,"))
	binary := []string{number + prefix + "i", number + prefix + "iB"}
	decimal := []string{number + strings.Replace(prefix, "K", "k", 1), number + prefix + "B"}
	switch {
	case milli != "" || unit == "m":
		return [][]string{{number + "m"}}
	case strings.EqualFold(unit, "ms"): // a time, and no size
		return nil
	case prefix == "":
		return [][]string{{number, number + "B"}}
	case infix == "i" || strings.HasSuffix(infix, "bi"):
		return [][]string{binary}
	}
	return [][]string{decimal, binary}
}

// A comma before three digits may separate thousands, so it is left alone.
var decimalComma = regexp.MustCompile(`^(\d+),(\d{1,2}(?:\D.*)?)$`)

func withDecimalPoint(text string) string { return decimalComma.ReplaceAllString(text, "$1.$2") }

const day = 24 * time.Hour

var (
	durationPart  = regexp.MustCompile(`(\d+(?:\.\d+)?)\s*([a-zA-Z]+)\s*`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond, "msec": time.Millisecond, "millisecond": time.Millisecond,
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": 7 * day, "wk": 7 * day, "week": 7 * day,
		"y": 365 * day, "yr": 365 * day, "year": 365 * day,
	}
)

func respellDuration(text string) [][]string {
	if _, err := strconv.ParseUint(text, 10, 32); err == nil {
		return [][]string{{text + "s"}, {text + "m"}, {text + "h"}}
	}
	total, isRead := readDuration(withDecimalPoint(text))
	if !isRead {
		return nil
	}
	var spellings []string
	for _, unit := range []string{"h", "m", "s", "ms"} {
		if size := durationUnits[unit]; total%size == 0 {
			spellings = append(spellings, fmt.Sprintf("%d%s", total/size, unit))
		}
	}
	return [][]string{spellings}
}

// readDuration reads a duration as people write it, such as "1d 12 hours".
func readDuration(text string) (time.Duration, bool) {
	if text == "" || durationPart.ReplaceAllString(text, "") != "" {
		return 0, false
	}
	total := 0.0
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.ParseFloat(part[1], 64) // the pattern matched a number
		name := strings.ToLower(part[2])
		unit := cmp.Or(durationUnits[name], durationUnits[strings.TrimSuffix(name, "s")])
		if unit == 0 || part[2] == "M" { // which may be months
			return 0, false
		}
		total += number * float64(unit)
	}
	return time.Duration(math.Round(total)), total < math.MaxInt64
}
