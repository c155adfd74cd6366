package helm

import (
	"context"
	"errors"
	"maps"
	"strings"
	"text/template"

	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// Execute runs one template with Sprig's functions, within the limits that a chart has.
func Execute(ctx context.Context, text string, data map[string]any) (string, error) {
	functions := maps.Clone(sprigFunctions())
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(functions, name)
	}
	maps.Copy(functions, (&run{ctx: ctx}).functions())
	var output strings.Builder
	parsed, err := template.New("template").Funcs(functions).Parse(instrumented(text, func(site) int { return noSite }))
	if err == nil {
		err = parsed.Execute(&output, deepCopy(data))
	}
	if err != nil {
		return "", errors.New(servererr.ReadTemplateFault(err).Reason)
	}
	return output.String(), nil
}
