package diag

import "testing"

func TestPathSpellings(t *testing.T) {
	for _, c := range []struct {
		path           Path
		plain, servers string
	}{
		{nil, "", ""},
		{Keys("spec", "ports").Index(0).Key("name"), "spec.ports[0].name", "spec.ports[0].name"},
		{Keys("labels", "a.b"), `labels["a.b"]`, "labels.a.b"},
		{Keys("a", ""), `a[""]`, "a."},
	} {
		if c.path.String() != c.plain || c.path.Dotted() != c.servers {
			t.Errorf("got %s and %s, want %s and %s", c.path, c.path.Dotted(), c.plain, c.servers)
		}
	}
}
