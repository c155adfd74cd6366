package servererr

import (
	"strconv"
	"strings"

	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
)

// A Keyword is what a schema keyword demands of a value that fails it.
type Keyword struct {
	// Demand can follow the name of the field: must be at most 3.
	Demand string
	// Limit bounds a length: at most 3.
	Limit string
	// Pattern is the one that the value does not match.
	Pattern string
	// Types are the OpenAPI types of which the value has none, or one format.
	Types []string
}

var (
	lengthDemand  = whole(`must (?:be|have) (at (?:most|least) \d+) (?:chars long|items|properties)`)
	patternDemand = whole(`must match '(.*)'`)
	typeDemand    = whole(`must be of type (.*?)(?:: ` + quotedName + `|, because: .*)?`)
	boundDemand   = whole(`must be (less|greater) than or equal to (.*)`)
)

// ReadKeyword reads an error of the OpenAPI validator.
func ReadKeyword(err *openapierrors.Validation) Keyword {
	demand, found := strings.CutPrefix(err.Error(), err.Name+" in body ")
	if !found {
		return Keyword{Demand: "is invalid: " + err.Error()}
	}
	demand = withMust(demand)
	keyword := Keyword{Demand: plainDemand(demand)}
	if match := lengthDemand().FindStringSubmatch(demand); match != nil {
		keyword.Limit = match[1]
	} else if match := patternDemand().FindStringSubmatch(demand); match != nil {
		keyword.Pattern = match[1]
	} else if match := typeDemand().FindStringSubmatch(demand); match != nil {
		keyword.Types = strings.Split(match[1], ",")
	}
	return keyword
}

func withMust(demand string) string {
	if rest, found := strings.CutPrefix(demand, "should "); found {
		return "must " + rest
	}
	return demand
}

// plainDemand shortens a bound, and leaves out the value that a type error repeats.
func plainDemand(demand string) string {
	demand = withMust(demand)
	if match := typeDemand().FindStringSubmatch(demand); match != nil {
		return "must be of type " + match[1]
	}
	match := boundDemand().FindStringSubmatch(demand)
	switch {
	case match == nil:
		return demand
	case match[1] == "less":
		return "must be at most " + match[2]
	}
	return "must be at least " + match[2]
}

// A Junctor is a failed allOf, anyOf, oneOf or not.
type Junctor struct {
	Name    string // upstream's spelling of the value's path
	Keyword string
	// Several says that more than one alternative of a oneOf matches.
	Several bool
}

var junctorText = whole(`(` + quotedName + `) must (?:not )?validate [a-z ]+ \((anyOf|oneOf|allOf|not)\)(\. Found \d+ valid alternatives)?.*`)

// ReadJunctor reads an error of the OpenAPI validator that has no path.
func ReadJunctor(err error) (Junctor, bool) {
	match := junctorText().FindStringSubmatch(err.Error())
	if match == nil {
		return Junctor{}, false
	}
	name, _ := strconv.Unquote(match[1]) // upstream wrote it with %q
	return Junctor{Name: name, Keyword: match[2], Several: match[3] != ""}, true
}

// A Range is a number that does not fit its type.
type Range struct {
	Name   string // upstream's spelling of the value's path
	Format string // empty if the schema has none
	// InSchema says that the number is a bound in the schema, not the value.
	InSchema bool
}

var rangeText = whole(rangeFault + `(.*)`)

// ReadRange reads an error of the OpenAPI validator that has no path.
func ReadRange(err error) (Range, bool) {
	match := rangeText().FindStringSubmatch(err.Error())
	if match == nil {
		return Range{}, false
	}
	return Range{Name: match[3], Format: match[2], InSchema: match[1] != "Checked"}, true
}
