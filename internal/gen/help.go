package gen

import (
	"encoding/json"
	"io"

	"sigs.k8s.io/controller-tools/pkg/genall/help"
	"sigs.k8s.io/controller-tools/pkg/genall/help/pretty"
)

// WriteMarkerHelp describes the markers of some steps as controller-gen does for -w, given so many
// times: a summary, details, all details, or JSON. As there, only the JSON goes to standard output.
func WriteMarkerHelp(stdout, stderr io.Writer, steps []Step, level int) error {
	const details, allDetails = 2, 3
	categories := help.ByCategory(registryOf(steps), help.SortByCategory)
	if level > allDetails {
		return json.NewEncoder(stdout).Encode(categories)
	}
	for _, category := range categories {
		if category.Category == "" {
			continue
		}
		text := pretty.MarkersSummary(category.Category, category.Markers)
		if level >= details {
			text = pretty.MarkersDetails(level == allDetails, category.Category, category.Markers)
		}
		if err := text.Write(stderr); err != nil {
			return err
		}
	}
	return nil
}
