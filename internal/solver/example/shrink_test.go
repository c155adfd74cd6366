package example

import (
	"encoding/json"
	"testing"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestShrink(t *testing.T) {
	needed := logic.Field("spec", logic.Field("list", logic.Item(logic.Has("needed"))))
	for items, want := range map[ItemPolicy]string{
		KeepItems: `{"list":[{},{"needed":true}]}`,
		CutItems:  `{"list":[{"needed":true}]}`,
	} {
		object := random.Widget(map[string]any{
			"extra": "a",
			"list":  []any{map[string]any{"extra": "b"}, map[string]any{"extra": "c", "needed": true}},
		})
		Shrink(object, items, func() bool { return needed.Holds(object) })
		if got := string(testutil.Must(json.Marshal(object["spec"]))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if object["apiVersion"] == nil || object["kind"] == nil || object["metadata"] == nil {
			t.Errorf("the type or the name is gone from %v", object)
		}
	}
}

func TestSimplifyStrings(t *testing.T) {
	spec := map[string]any{"a": "?!", "equalToA": "?!", "needed": "10%", "word": "on"}
	SimplifyStrings(random.Widget(spec), func() bool { return spec["needed"] == "10%" && spec["a"] == spec["equalToA"] })
	const want = `{"a":"example","equalToA":"example","needed":"10%","word":"on"}`
	if got := string(testutil.Must(json.Marshal(spec))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestComment(t *testing.T) {
	for text, want := range map[string]string{
		"":                "",
		"one\r\ntwo":      "# one\n# two",
		"one\n\n\n\ntwo":  "# one\n#\n# two",
		"list:\n  - item": "# list:\n#   - item",
	} {
		if got := comment(text, 0); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
