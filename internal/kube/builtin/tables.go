package builtin

import (
	"embed"
	"iter"
	"strings"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

//go:generate go run ./generate

//go:embed tables
var tables embed.FS

// rows yields the columns of each row of a table, and the releases that it holds for.
func rows(table string) iter.Seq2[[]string, release.Set] {
	return func(yield func([]string, release.Set) bool) {
		text, err := tables.ReadFile("tables/" + table + ".txt")
		if err != nil {
			panic(err)
		}
		for line := range strings.Lines(string(text)) {
			if line[0] == '#' {
				continue
			}
			columns := strings.Fields(line)
			releases, err := release.ParseSet(columns[len(columns)-1])
			if err != nil {
				panic(err)
			}
			if !yield(columns, releases) {
				return
			}
		}
	}
}

// FormerGates returns the feature gates that the linked release no longer has, each with the releases in which it is on.
func FormerGates() map[string]release.Set {
	on := map[string]release.Set{}
	for columns, releases := range rows("gates") {
		if columns[1] != "true" {
			releases = 0
		}
		on[columns[0]] |= releases
	}
	return on
}
