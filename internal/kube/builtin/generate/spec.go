package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A spec is the part of a release's OpenAPI v2 document that the tables need.
type spec struct {
	Paths map[string]struct {
		Post struct {
			Kind schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
		}
	}
	Definitions map[string]*definition
}

type definition struct {
	Ref                  string `json:"$ref"`
	Properties           map[string]*definition
	Items                *definition
	AdditionalProperties *definition

	Kinds         []schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	ListType      string                    `json:"x-kubernetes-list-type"`
	ListKeys      []string                  `json:"x-kubernetes-list-map-keys"`
	PatchStrategy string                    `json:"x-kubernetes-patch-strategy"`
	PatchKey      string                    `json:"x-kubernetes-patch-merge-key"`
}

func readSpec(dir string) (s *spec, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "api", "openapi-spec", "swagger.json"))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &s)
	return s, err
}

// kinds returns a row for each kind that can be created.
func (s *spec) kinds() (rows []string) {
	for route, operations := range s.Paths {
		kind := operations.Post.Kind
		if isSubresource := strings.Contains(route, "{name}"); kind.Empty() || isSubresource {
			continue
		}
		scope := "cluster"
		if strings.Contains(route, "{namespace}") {
			scope = "namespaced"
		}
		rows = append(rows, fmt.Sprint(kind.GroupVersion(), " ", kind.Kind, " ", path.Base(route), " ", scope))
	}
	return rows
}

// element follows lists, maps and references to the definition of what they hold.
func (s *spec) element(d *definition) *definition {
	switch {
	case d.Ref != "":
		return s.Definitions[path.Base(d.Ref)]
	case d.Items != nil:
		return s.element(d.Items)
	case d.AdditionalProperties != nil:
		return s.element(d.AdditionalProperties)
	}
	return d
}

// keys returns what server-side apply tells the items of a list by, "-" for their values, or "".
func (d *definition) keys() string {
	merges := d.ListType == "" && strings.Contains(d.PatchStrategy, "merge")
	switch {
	case d.ListType == "map":
		return strings.Join(d.ListKeys, ",")
	case merges && d.PatchKey != "":
		return d.PatchKey
	case merges || d.ListType == "set":
		return "-"
	}
	return ""
}
