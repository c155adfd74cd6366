package edit

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func open(t testing.TB, text string) (*Editor, object) {
	t.Helper()
	for chunk := range source.Bytes("test", []byte(text)).Chunks() {
		value, err := source.DecodeValue(chunk.Text, chunk.Format())
		if err != nil {
			t.Fatal(err)
		}
		e, err := Open(chunk, value)
		if err != nil {
			t.Fatalf("%v:\n%s", err, text)
		}
		return e, value.(object)
	}
	return nil, nil
}

func at(value any, keys ...string) object {
	for _, key := range keys {
		if items, isList := value.([]any); isList {
			value = items[0]
		}
		value = value.(object)[key]
	}
	if items, isList := value.([]any); isList {
		value = items[0]
	}
	return value.(object)
}

func TestEdits(t *testing.T) {
	for _, c := range []struct {
		name, before, after string
		change              func(*Editor, object)
	}{
		{"a scalar keeps its quotes and comment", "a: 'x'  # why\nb: \"y\"\n", "a: 'z'  # why\nb: \"y\"\n",
			func(_ *Editor, o object) { o["a"] = "z" }},
		{"a move takes comments and block scalars along",
			"# top\nlist:\n    - name: a\n# about b\nb:\n    text: |\n        # no comment\n\n        more\n    n: 0644 # octal\n\nc: 1\n",
			"# top\nlist:\n    - name: a\n      # about b\n      moved:\n          text: |\n              # no comment\n\n              more\n          n: 0644 # octal\nc: 1\n",
			func(_ *Editor, o object) { at(o, "list")["moved"] = o["b"]; delete(o, "b") }},
		{"the first key of an item goes", "l:\n- a: 1 # gone\n  b: 2\n", "l:\n  # gone\n- b: 2\n",
			func(_ *Editor, o object) { delete(at(o, "l"), "a") }},
		{"a key is renamed in place", "JSONPath: '.a' # c\nz: 1\n", "jsonPath: '.a' # c\nz: 1\n",
			func(_ *Editor, o object) { o["jsonPath"] = o["JSONPath"]; delete(o, "JSONPath") }},
		{"CRLF and a new remark", "a:\r\n  b: {}\r\n", "a:\r\n  b:\r\n    c: true # mark\r\n",
			func(e *Editor, o object) { at(o, "a", "b")["c"] = true; e.Comment(at(o, "a", "b"), "c", "mark") }},
		{"each line keeps its own end", "a:\r\n  b: 1\n\n  c: 2\r\nd:\n  e: 3\n", "d:\n  e: 3\n  a:\r\n    b: 1\n\n    c: 2\r\n",
			func(_ *Editor, o object) { at(o, "d")["a"] = o["a"]; delete(o, "a") }},
		{"comments outlive a map that is emptied or filled", "a: # one\n  b: 1 # two\nc: {} # three\n", "# one\n# two\na: {}\n# three\nc:\n  d: true\n",
			func(_ *Editor, o object) { delete(at(o, "a"), "b"); at(o, "c")["d"] = true }},
		{"a comment at the margin outlives its entry", "a:\n  b:\n    c: 1\n# why\n  d: 2\n", "a:\n  b:\n    c: 1\n  # why\n",
			func(_ *Editor, o object) { delete(at(o, "a"), "d") }},
		{"a block scalar moves as one", "a:\n  b: 1\n  text: |\n    one\n    two\n", "text: |\n  one\n  two\na:\n  b: 1\n",
			func(_ *Editor, o object) { o["text"] = at(o, "a")["text"]; delete(at(o, "a"), "text") }},
		{"what a merge supplied keeps its remark", "a: &x\n  k: 1 # mark\n  m: 2\nb:\n  <<: *x\n", "a: &x\n  k: 1 # mark\n  m: 2\nb:\n  k: 1 # mark\n",
			func(_ *Editor, o object) { delete(at(o, "b"), "m") }},
		{"a trailing comma stays on its line", "a: {\n  b: 1,\n  c: 2,\n}\n", "a: {\n  b: 1,\n  d: true, # mark\n}\n",
			func(e *Editor, o object) { a := at(o, "a"); delete(a, "c"); a["d"] = true; e.Comment(a, "d", "mark") }},
		{"flow style stays", "a: {x: 1, l: [p, q]} # c\n", "a: {type: t, l: [p, q, r]} # c\n",
			func(_ *Editor, o object) {
				a := at(o, "a")
				a["type"], a["l"] = "t", append(a["l"].([]any), "r")
				delete(a, "x")
			}},
		{"JSON stays JSON", "{\n\t\"a\": 1.0,\n\t\"b\": {\n\t\t\"c\": 1\n\t}\n}", "{\n\t\"a\": 1.0,\n\t\"d\": [\n\t\t{\n\t\t\t\"c\": 1\n\t\t}\n\t]\n}",
			func(_ *Editor, o object) { o["d"] = []any{o["b"]}; delete(o, "b") }},
		{"an alias stays while it fits", "a: &x\n  k: 1\nb: *x\nc: *x\nd: {<<: *x, m: 2}\n", "a: &x\n  k: 2\nb: *x\nc:\n  k: 1\nd: {<<: *x, m: 2}\n",
			func(_ *Editor, o object) {
				at(o, "a")["k"], at(o, "b")["k"], at(o, "d")["k"] = int64(2), int64(2), int64(2)
			}},
	} {
		e, value := open(t, c.before)
		c.change(e, value)
		if got, err := e.Text(); err != nil || string(got) != c.after {
			t.Errorf("%s: got %v\n%s\nwant\n%s", c.name, err, strings.ReplaceAll(newWriter(e).document(), newline, "\n"), c.after)
		}
	}
}

func objectsIn(value any, found []object) []object {
	if fields, isMap := value.(object); isMap {
		found = append(found, fields)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			found = objectsIn(fields[name], found)
		}
	}
	items, _ := value.([]any)
	for _, item := range items {
		found = objectsIn(item, found)
	}
	return found
}

// Text checks its own work, so an error here means that it gave up.
func TestRandomEditsInEveryLayout(t *testing.T) {
	seeds := 1500
	if testing.Short() {
		seeds = 150
	}
	for seed := range uint64(seeds) {
		r := random.New(seed)
		original := r.Object(2)
		block, _ := source.EncodeYAML(original)
		pretty, _ := json.MarshalIndent(original, "", "  ")
		compact, _ := json.Marshal(original)
		commented := strings.ReplaceAll(string(block), "\n", " # remark\n\n")
		text := random.Pick(r, string(block), commented, strings.ReplaceAll(commented, "\n", "\r\n"), string(pretty), string(compact),
			"# flow\n"+string(compact)+"\n", "# flow\n"+strings.ReplaceAll(string(pretty), "\n", " # remark\n")+"\n")
		e, value := open(t, text)
		if same, err := e.Text(); err != nil || string(same) != text {
			t.Fatalf("seed %d: without a change, got %v\n%s\nfrom\n%s", seed, err, same, text)
		}
		for range 3 {
			all := objectsIn(value, nil)
			target, name := random.Pick(r, all...), r.Name()
			if names := slices.Sorted(maps.Keys(target)); len(names) > 0 && r.OneIn(2) {
				name = random.Pick(r, names...)
			}
			switch r.IntN(4) {
			case 0:
				if len(target) > 1 {
					delete(target, name)
				}
			case 1:
				target[name] = e.Clone(random.Pick(r, all...))
			case 2:
				target[name] = r.Schema(1)
			default:
				target[name] = r.Scalar()
				e.Comment(target, name, "mark")
			}
		}
		if _, err := e.Text(); err != nil {
			t.Fatalf("seed %d: %v\n%s\nbecame\n%s", seed, err, text, strings.ReplaceAll(newWriter(e).document(), newline, "\n"))
		}
	}
}
