package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// switches are names that are on or off, written as for kube-apiserver: A=true,B=false.
type switches map[string]bool

func (s *switches) Set(text string) error {
	given := switches{}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, hasValue := strings.Cut(pair, "=")
		isOn, err := strconv.ParseBool(strings.TrimSpace(value))
		if hasValue && err != nil {
			return fmt.Errorf("%q is not NAME=true or NAME=false", pair)
		}
		// kube-apiserver takes the name of its component before a gate.
		if name := strings.TrimPrefix(strings.TrimSpace(name), "kube:"); name != "" {
			given[name] = isOn || !hasValue
		}
	}
	*s = s.with(given)
	return nil
}

func (s *switches) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(*s)) {
		pairs = append(pairs, name+"="+strconv.FormatBool((*s)[name]))
	}
	return strings.Join(pairs, ",")
}

func (s *switches) Type() string { return "switches" }

// UnmarshalYAML takes a map, or the text of the flag.
func (s *switches) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return s.Set(node.Value)
	}
	return node.Decode((*map[string]bool)(s))
}

// with returns both sets, of which the second wins.
func (s *switches) with(other switches) switches {
	both := switches{}
	maps.Copy(both, *s)
	maps.Copy(both, other)
	return both
}
