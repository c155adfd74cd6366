package diag

import (
	"encoding/json"
	"testing"
)

func TestResolve(t *testing.T) {
	var root any
	if err := json.Unmarshal([]byte(`{"a": {"b.c": [{"d]": 1}], "b": {"e": 2}, "b.e": 3, "0": 4}}`), &root); err != nil {
		t.Fatal(err)
	}
	holds := func(want float64) func(Path) bool {
		return func(p Path) bool { got, _ := p.In(root); return got == want }
	}
	for _, c := range []struct {
		field string
		fits  func(Path) bool
		want  string
	}{
		{"<nil>", nil, ""},
		{"a.b.c[0].d]", nil, `a["b.c"][0]["d]"]`},
		{"a[b.c][0]", nil, `a["b.c"][0]`},
		{"a[0]", nil, "a.0"},
		{"a.b.e", holds(2), "a.b.e"},
		{"a.b.e", holds(3), `a["b.e"]`},
		{"a.b.missing[x.y].z", nil, `a.b.missing["x.y"].z`},
		{"a.x.y", func(p Path) bool { return p.Last() == "x.y" }, `a["x.y"]`},
	} {
		if got := Resolve(root, c.field, c.fits).String(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.field, got, c.want)
		}
	}
}
