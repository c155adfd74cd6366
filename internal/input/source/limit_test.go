package source

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
)

const (
	smallLimit = 200
	typeMeta   = "apiVersion: v1\nkind: A\n"
	yamlItem   = "- apiVersion: v1\n  kind: A\n# comment\n\n  a: |\n    - é\n  a: [1]\n"
	jsonItem   = `{"apiVersion": "v1", "kind": "A", "é\\": "\"],", "a": [{}]}`
)

var (
	yamlList = "apiVersion: v1\nitems:\n" + strings.Repeat(yamlItem, 6) + "kind: List\nmetadata: {}\n"
	jsonList = `{"apiVersion": "v1", "items": [` + strings.Repeat(jsonItem+",\n  ", 6) + jsonItem + ` ], "kind": "List"}`

	largeLists = []string{
		yamlList,
		strings.TrimSpace(yamlList),
		strings.ReplaceAll(yamlList, "\n", "\r\n"),
		"\ufeff---\n" + yamlList + "---#\n" + typeMeta + "---\n" + yamlList,
		"kind: AList\napiVersion: v1\nitems: # all\n\n" + strings.Repeat("  -\n    a: 1\n  - 7\n  - a: 2\n", 12),
		jsonList,
		jsonItem + "\n " + jsonList + jsonList + "\n" + jsonItem,
		`{"kind":"AList","apiVersion":"v1","items":[` + strings.Repeat(`{"a":1},`, 40) + `{"a":2}]}`,
	}
)

// readWithin reads a text up to where a check would stop.
func readWithin(t *testing.T, limit int, text string) (docs []*Document) {
	t.Helper()
	file := Bytes("test", []byte(text))
	file.limit = limit
	return readFile(t, file)
}

func readFile(t *testing.T, file *File) (docs []*Document) {
	t.Helper()
	for chunk, err := range file.Chunks() {
		if err != nil {
			t.Fatal(err)
		}
		for _, doc := range chunk.Decode() {
			doc.Place(doc.Findings)
			docs = append(docs, doc)
			if doc.EndsFile {
				return docs
			}
		}
	}
	return docs
}

func describe(docs []*Document) (lines []string) {
	for _, doc := range docs {
		at := doc.Locate(diag.Keys("a"), diag.AtKey)
		lines = append(lines, fmt.Sprintln(doc.Object, doc.Line(), at.Line, at.Column))
		for _, f := range doc.Findings {
			lines = append(lines, fmt.Sprintln(f.Message, f.Path, f.Line, f.Column))
		}
	}
	return lines
}

func TestALargeListReadsLikeASmallOne(t *testing.T) {
	for _, text := range largeLists {
		for _, limit := range []int{smallLimit, 6 * smallLimit} { // past the limit, and within it
			docs := readWithin(t, limit, text)
			if got, want := describe(docs), describe(readWithin(t, 0, text)); !reflect.DeepEqual(got, want) {
				t.Errorf("%q:\n got %v\nwant %v", text, got, want)
			}
			if docs[1].Chunk.list == nil {
				t.Errorf("%q was not split", text)
			}
		}
	}
}

func TestALargeListReadsTheSameInEachPass(t *testing.T) {
	for _, text := range largeLists {
		file := Bytes("test", []byte(text))
		file.limit = smallLimit
		first := describe(readFile(t, file))
		if second := describe(readFile(t, file)); !reflect.DeepEqual(first, second) {
			t.Errorf("%q reads as\n%s\nand then as\n%s", text, first, second)
		}
	}
}

func TestALaterPassScansALargeListOnce(t *testing.T) {
	const items = 1000
	file := Bytes("test", []byte("apiVersion: v1\nitems:\n"+strings.Repeat(yamlItem, items)+"kind: List\n"))
	file.limit = smallLimit
	// AllocsPerRun does not count its first run.
	allocations := testing.AllocsPerRun(1, func() {
		for _, err := range file.Chunks() {
			if err != nil {
				t.Fatal(err)
			}
		}
	})
	// A scan allocates a chunk and a text for each item.
	if scans := int(allocations) / (2 * items); scans != 1 {
		t.Errorf("%.0f allocations mean %d scans", allocations, scans)
	}
}

func TestTheLineOfAnItemTakesNoParse(t *testing.T) {
	for _, start := range []string{"- ", "-\n  ", "-\r\n\r\n  ", "- # one\n  # two\n\n# three\n  "} {
		text := "apiVersion: v1\nitems:\n" + strings.Repeat(start+"apiVersion: v1\n  kind: A\n", 10) + "kind: List\n"
		docs := readWithin(t, smallLimit, text)
		if len(docs) != 10 {
			t.Fatalf("%q has %d documents", text, len(docs))
		}
		for _, doc := range docs {
			line := doc.Line()
			if doc.Chunk.index.root != nil {
				t.Errorf("an item that starts with %q was parsed for its line", start)
			}
			if want := doc.Locate(nil, diag.AtValue).Line; line != want {
				t.Errorf("an item that starts with %q is at line %d, not %d", start, want, line)
			}
		}
	}
}

func TestAnItemMayContainTheTypeOfItsList(t *testing.T) {
	docs := readWithin(t, smallLimit, "apiVersion: v1\nkind: WidgetList\nitems:\n"+strings.Repeat("- a: 1\n", 40))
	if docs[0].Chunk.ImpliedKind() != "Widget" {
		t.Error("the kind is hidden")
	}
}

func TestLimits(t *testing.T) {
	long, deep := strings.Repeat("x", 10000), strings.Repeat("[", 100000)+strings.Repeat("]", 100000)
	laughs := func(levels int) string {
		text := typeMeta + "a0: &a0 [x]\n"
		for i := range levels {
			text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
		}
		return text
	}
	for name, c := range map[string]struct {
		limit int
		text  string
	}{
		"long line":          {smallLimit, typeMeta + "a: " + long},
		"many lines":         {smallLimit, typeMeta + strings.Repeat("a: 1\n", 100)},
		"large JSON":         {smallLimit, `{"a": "` + long + `"}`},
		"large item":         {smallLimit, "apiVersion: v1\nkind: List\nitems:\n- a: " + long},
		"items, but no List": {smallLimit, strings.Replace(yamlList, "kind: List", "kind: B", 1)},
		"items twice":        {smallLimit, yamlList + "items: []\n"},
		"unclosed JSON List": {smallLimit, strings.TrimSuffix(jsonList, "}")},
		"alias across items": {smallLimit, "apiVersion: v1\nkind: AList\nitems:\n- a: &x 1\n" + strings.Repeat("- a: *x\n", 40)},
		"many values":        {0, typeMeta + "a: [" + strings.Repeat("1,", maxMarks) + "]"},
		"many pairs":         {0, typeMeta + "a: [" + strings.Repeat("a: b,", maxMarks/2) + "]"},
		"many objects":       {0, typeMeta + "a: [" + strings.Repeat("{a},", maxKeyMarks) + "]"},
		"a flood of items":   {0, "apiVersion: v1\nkind: List\nitems:\n" + strings.Repeat("- 1\n", maxMarks)},
		"a larger flood":     {smallLimit, `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Repeat("{},", 20000) + "{}]}"},
		"flow nesting":       {0, typeMeta + "a: " + deep},
		"block nesting":      {0, typeMeta + "a:\n" + strings.Repeat("- ", 100000)},
		"JSON nesting":       {0, `{"a": ` + deep + `}`},
		"later JSON nesting": {0, jsonItem + jsonItem + `{"a": ` + deep + `}`},
		"too many aliases":   {0, laughs(5)},
		"alias bomb":         {0, laughs(40)},
		"repeated scalar":    {0, typeMeta + "a: &a " + long + "\nb: [" + strings.Repeat("*a,", 4000) + "]"},
	} {
		docs := readWithin(t, c.limit, c.text)
		if last := docs[len(docs)-1]; !last.EndsFile || last.Findings[0].Rule != diag.Limit || last.Findings[0].Line < 1 {
			t.Errorf("%s: got %+v", name, last.Findings)
		}
	}
}

func TestALargeFileInADirectoryIsNotReadForAReasonToSkip(t *testing.T) {
	for start, want := range map[string]diag.Rule{"": diag.NotAManifest, typeMeta: diag.Limit} {
		file := Bytes("test", []byte(start+strings.Repeat("a: 1\n", 100)))
		file.limit, file.SkipIfRefused = smallLimit, func() *Reason { panic("asked") }
		for chunk := range file.Chunks() {
			if got := chunk.Decode()[0].Findings[0].Rule; got != want {
				t.Errorf("%q: got %v", start, got)
			}
		}
	}
}

func TestALargeStreamCanBeReadTwice(t *testing.T) {
	data := bytes.Repeat([]byte("#\n"), Sizes.StreamInMemory/2+1)
	file, err := Stream("-", bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if whole, err := file.ReadWhole(); err != nil || !bytes.Equal(whole.Raw, data) {
			t.Fatalf("the content differs (%v)", err)
		}
	}
}

// Each of these values looks, line by line, like something else.
var awkwardValues = []string{
	"\"one\n- two\"", "'it''s\n- two'", "\"one\\\"\nkind: B\"", "[1,\n2]", "{b: [1,\n\"]\n- x\"]\n}", "\"a\n\n# b\n- c\"",
	"|\n    \"open\n    - [x", ">-\n    it's", "it's\n    \"still plain", "\n    plain\n    'too", "b # \"", "b#\"", "a[b",
	"!!str \"x\n- y\"", "&n 'x\n- y'", "\n  - \"x\n- y\"\n  - z", "\n    - k: |\n        '\n      j: '\n- '", "[a\n'b]", "{\"k\":\"v\n- w\"}",
	"b: c", "\"\\d\"", ".nan", "\n\tb: 1", "*nowhere",
}

func TestAwkwardItemsReadTheSameInAListOfAnySize(t *testing.T) {
	for _, value := range awkwardValues {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			items := strings.Repeat("- a: 1\n", 20)
			text := strings.ReplaceAll("apiVersion: v1\nkind: AList\nitems:\n"+items+"- a: "+value+"\n"+items, "\n", lineEnd)
			whole := readWithin(t, 0, text)
			for _, limit := range []int{smallLimit, 6 * smallLimit} {
				docs := readWithin(t, limit, text)
				switch {
				case limit == smallLimit && whole[0].EndsFile:
					if len(docs) != 1 || docs[0].Findings[0].Line < 24 {
						t.Errorf("%q: got %v, want one fault in that item", value, describe(docs))
					}
				case !reflect.DeepEqual(describe(docs), describe(whole)):
					t.Errorf("%q within %d:\n got %v\nwant %v", value, limit, describe(docs), describe(whole))
				}
			}
		}
	}
}

func TestTheFindingsOfADocumentAreBounded(t *testing.T) {
	doc := readWithin(t, 0, typeMeta+"a: {"+strings.Repeat("b,", 3*maxFindings)+"}")[0]
	result := doc.Result(append(doc.Findings, diag.Errorf(diag.Enum, diag.Keys("kind"), "wrong")))
	if len(result.Findings) != maxFindings+1 || result.Findings[0].Rule != diag.Enum || result.Findings[maxFindings].Rule != diag.Limit {
		t.Errorf("got %d findings, the first %+v", len(result.Findings), result.Findings[0])
	}
}
