package site

import (
	"encoding/json"
	"fmt"
)

const (
	searchData   = "assets/search-data.js"
	searchPrefix = "window.crdsmithPages = "
)

// A searchPage is what assets/search.js knows of a page.
type searchPage struct {
	Kind       string   `json:"kind"`
	APIVersion string   `json:"apiVersion"`
	Aliases    []string `json:"aliases"`
	Path       string   `json:"path"`
	// Fields holds the last part of each field's anchor, and Parents the index
	// of its parent or -1. Whole anchors would be several times the size.
	Fields  []string `json:"fields"`
	Parents []int    `json:"parents"`
}

func newSearchPage(v version, fields []field) searchPage {
	names := v.V1.Spec.Names
	page := searchPage{Kind: names.Kind, APIVersion: v.APIVersion(), Aliases: append([]string{names.Plural}, names.ShortNames...), Path: v.Path}
	page.add(fields, -1)
	return page
}

func (p *searchPage) add(fields []field, parent int) {
	for _, f := range fields {
		p.Fields = append(p.Fields, anchor(f.Name))
		p.Parents = append(p.Parents, parent)
		p.add(f.Fields, len(p.Fields)-1)
	}
}

// searchScript wraps the data in a script, since a file:// page cannot fetch.
func searchScript(pages []searchPage) ([]byte, error) {
	data, err := json.Marshal(pages)
	return fmt.Appendf(nil, "%s%s;\n", searchPrefix, data), err
}
