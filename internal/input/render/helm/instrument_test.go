package helm

import (
	"strings"
	"testing"
	"text/template"
)

// An instrumented template must write what the original does, and fail where that fails.
func FuzzInstrumented(f *testing.F) {
	for _, seed := range []string{
		"a: {{ .name }}\n{{- if .on }} b {{- else if .off }} c {{ else }} d {{ end -}} \n e",
		`{{ range $i, $item := .list }}{{ if eq $i 1 }}{{ continue }}{{ end }}{{ $item }}{{ break }}{{ else }}none{{ end }}`,
		`{{ define "t" }}[{{ . }}]{{ end }}{{ template "t" .name }}{{ block "u" . }}{{ .missing }}{{ end }}`,
		`{{ $a := 1 }}{{ with .map }}{{ $a = .key }}{{ else with .name }}{{ . }}{{ end }}{{ $a }}{{/* none */}}`,
		`{{ -1 }}{{ 1.50 }}{{ 'a' }}{{ "}}" }}{ {{- (index .list 0) | printf "%q" }}}{{ (.map).key }}{{ .null }}`,
		"{{ `raw\n` }}{{ .name.deeper }}",
	} {
		f.Add(seed)
	}
	data := map[string]any{"name": "web", "on": true, "off": false, "null": nil, "list": []any{"x", 2, nil}, "map": map[string]any{"key": 1.5}}
	f.Fuzz(func(t *testing.T, text string) {
		r := &run{ctx: t.Context(), markedDepth: -1}
		rewritten := instrumented(text, func(s site) int {
			r.sites = append(r.sites, s)
			return len(r.sites) - 1
		})
		all := r.functions()
		own := template.FuncMap{}
		for _, name := range []string{textFunc, valueFunc, assignFunc, stepFunc, enterFunc, leaveFunc} {
			own[name] = all[name]
		}
		got, gotErr := executed(rewritten, own, data)
		if r.pastLimit != "" || strings.Contains(text, "crdsmith") {
			t.Skip("the original may not end, or calls a function that only the other has")
		}
		want, wantErr := executed(text, nil, data)
		if (gotErr == nil) != (wantErr == nil) || wantErr == nil && got != want {
			t.Errorf("%q writes %q, %v; want %q, %v", rewritten, got, gotErr, want, wantErr)
		}
	})
}

func executed(text string, functions template.FuncMap, data map[string]any) (string, error) {
	var output strings.Builder
	parsed, err := template.New("\x00").Option("missingkey=zero").Funcs(functions).Parse(text)
	if err == nil {
		err = parsed.Execute(&output, data)
	}
	return output.String(), err
}
