// Package site publishes a static reference that opens from a file.
//
// Pages work without their script, which adds search and shortcuts. Text
// from CRDs reaches them only through html/template and textContent.
//
// The steps are:
//
//  1. sort the kinds into groups and versions (catalogue.go)
//  2. describe each version (page.go), and its fields (field.go)
//  3. render the templates (site.go)
//  4. write the search index (search.go), which also tells the next run what this one wrote (stale.go)
package site

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"

	"github.com/crdsmith/crdsmith/internal/publish"
)

//go:embed assets templates
var embedded embed.FS

// Build writes an index, a page for each kind and version, and their assets.
// The kinds are in the order that publish.Kinds gives.
func Build(kinds []publish.Kind) (publish.Output, error) {
	files, err := assets()
	if err != nil {
		return publish.Output{}, err
	}
	templates, err := template.ParseFS(embedded, "templates/*.html")
	if err != nil {
		return publish.Output{}, err
	}
	groups := catalogue(kinds)
	files["index.html"], err = render(templates, "index.html", indexPage{frame{Title: "API reference"}, groups})
	if err != nil {
		return publish.Output{}, err
	}
	var search []searchPage
	for _, g := range groups {
		for i, e := range g.Kinds {
			for _, v := range e.Versions {
				page, err := newKindPage(g, i, v)
				if err == nil {
					files[v.Path], err = render(templates, "kind.html", page)
				}
				if err != nil {
					return publish.Output{}, fmt.Errorf("the page of %s %s: %w", v.APIVersion(), e.Name, err)
				}
				search = append(search, newSearchPage(v, page.Fields))
			}
		}
	}
	files[searchData], err = searchScript(search)
	return publish.Output{Files: files}, err
}

func assets() (map[string][]byte, error) {
	names, err := fs.Glob(embedded, "assets/*")
	files := map[string][]byte{}
	for i := 0; i < len(names) && err == nil; i++ {
		files[names[i]], err = embedded.ReadFile(names[i])
	}
	return files, err
}

func render[Page indexPage | kindPage](templates *template.Template, name string, page Page) ([]byte, error) {
	var text bytes.Buffer
	err := templates.ExecuteTemplate(&text, name, page)
	return text.Bytes(), err
}
