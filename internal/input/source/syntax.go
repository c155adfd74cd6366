package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

const lineEndRepair = "save the file with LF or CRLF line ends"

// syntaxRepairs says how to repair what the YAML parser stops at.
var syntaxRepairs = map[servererr.SyntaxProblem]string{
	servererr.MisplacedColon:    `quote a value that contains ": ", or correct the indentation of this line`,
	servererr.MissingColon:      `write a key as "key: value", with a space after the colon`,
	servererr.MissingKey:        "check that this line is indented like its siblings, and that quotes above it are closed",
	servererr.MissingDash:       "indent this line like the other items of its list",
	servererr.MissingComma:      "look for a missing comma or closing bracket here or above",
	servererr.UnknownEscape:     "put a string with backslashes in single quotes",
	servererr.UnclosedQuote:     "close the quote that is still open",
	servererr.ReservedCharacter: "quote a value that starts with @, ` or %",
	servererr.MissingAnchorName: "quote a value that starts with * or &",
	servererr.UnknownAnchor:     "define the anchor earlier in the same document, or quote a value that starts with *",
}

// explainSyntax finds the place of a decoding error, which the parser gives
// roughly or not at all, and its likely cause.
func (c *Chunk) explainSyntax(err error) diag.Finding {
	if value, ok := errors.AsType[*valueError](err); ok {
		fault := diag.Errorf(diag.Syntax, value.path, "%s", value.reason).WithRepair("quote it")
		fault.Position = c.locate(value.path, diag.AtValue)
		return fault
	}
	syntax := servererr.ReadSyntax(err)
	if fault, isLimit := c.explainLimit(syntax.Problem); isLimit {
		return fault
	}
	fault := diag.Errorf(diag.Syntax, nil, "invalid YAML: %s", syntax.Reason)
	fault.Repair = syntaxRepairs[syntax.Problem]
	offset := c.offsetOf(syntax)
	if stray, found := c.explainStray(offset); found {
		return stray
	}
	text := c.withLineFeeds()
	line, _, _ := bytes.Cut(text[bytes.LastIndexByte(text[:offset], '\n')+1:], []byte{'\n'})
	indent := line[:len(line)-len(bytes.TrimLeftFunc(line, unicode.IsSpace))]
	var jsonErr *json.SyntaxError
	switch {
	case bytes.IndexByte(c.Content(), 0) >= 0:
		fault.Message = "the file holds NUL bytes, as UTF-16 without a byte order mark does, and kubectl cannot read that"
		fault.Repair = "save it as UTF-8"
	case bytes.Contains(line, []byte("{{")) && bytes.Contains(line, []byte("}}")) && !looksLikeJSON(c.Content()):
		fault.Message = "this looks like a template that has not been rendered, and it is not valid YAML"
		fault.Repair = "render it first, as in: helm template . | crdsmith check -"
	case looksLikeJSON(c.Content()) && errors.As(json.Unmarshal(c.Content(), new(json.RawMessage)), &jsonErr):
		fault.Message, fault.Repair = "invalid JSON: "+jsonErr.Error(), ""
		offset = min(int(jsonErr.Offset), len(bytes.TrimRight(c.Content(), " \t\r\n"))) - 1
	case bytes.HasPrefix(line, []byte("%YAML")) || bytes.HasPrefix(line, []byte("%TAG")):
		fault.Message, fault.Repair = "kubectl cannot read a YAML directive, since it splits the file at the --- that follows", "remove this line"
	case bytes.ContainsRune(indent, '\t'):
		fault.Message, fault.Repair = "invalid YAML: this line is indented with a tab", "indent with spaces"
	case bytes.ContainsRune(indent, '\u00a0'):
		fault.Message, fault.Repair = "invalid YAML: this line is indented with no-break spaces", "indent with ordinary spaces"
	}
	row, column := advance(c.Line, c.Column, c.Content()[:offset])
	fault.Position = c.position(row, column, 1)
	return fault
}

func looksLikeJSON(text []byte) bool {
	rest, opens := bytes.CutPrefix(bytes.TrimSpace(text), []byte("{"))
	return opens && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}

func isForbiddenControl(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n\u0085", r)
}

// offsetOf returns the offset in the text that the parser means.
func (c *Chunk) offsetOf(syntax servererr.Syntax) int {
	switch syntax.Problem {
	case servererr.UnknownAnchor:
		return max(bytes.Index(c.Content(), []byte("*"+syntax.Anchor)), 0)
	case servererr.CollectionAsKey:
		return max(bytes.Index(c.Content(), []byte("{{")), 0)
	case servererr.ControlCharacter:
		return max(bytes.IndexFunc(c.Content(), isForbiddenControl), 0)
	default:
		return offsetOfLine([]byte(parserBreaks.Replace(string(c.Content()))), syntax.Line)
	}
}

// These turn line ends into line feeds, and keep all offsets. The parser counts more of them than editors do.
var (
	editorBreaks = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")
	parserBreaks = strings.NewReplacer("\r\n", "\r\n", "\r", "\n", "\u0085", " \n", "\u2028", "  \n", "\u2029", "  \n")
)

// withLineFeeds returns the text with a line feed in place of each lone carriage return.
func (c *Chunk) withLineFeeds() []byte { return []byte(editorBreaks.Replace(string(c.Content()))) }

// offsetOfLine returns where the content of a line starts, or that of the last line before it that has any.
func offsetOfLine(text []byte, number int) int {
	offset, start := 0, 0
	for line := range bytes.Lines(text) {
		if content := bytes.TrimLeft(line, " \r\n"); len(content) > 0 && content[0] != '#' {
			offset = start + len(line) - len(content)
		}
		number--
		if number <= 0 {
			break
		}
		start += len(line)
	}
	return offset
}

var documentEnd = regexp.MustCompile(`(?m)^\.\.\.(?:[ \t\r].*)?\n(?:[ \t\r]*(?:#.*)?\n)*[ \t]*`)

// explainTrailing describes text after a chunk's first YAML document.
func (c *Chunk) explainTrailing() diag.Finding {
	lost := diag.Warningf(diag.LostContent, nil, "kubectl ignores everything from here to the next --- line, because the document above has ended").
		WithRepair("start a new document with ---, or indent this like the lines above")
	line, column := c.lineAfterRoot(), 1
	if end := documentEnd.FindIndex(c.Content()); end != nil {
		lost.Message, lost.Repair = "kubectl ignores this document, because it follows ... without a --- line", "replace ... with ---"
		line, column = advance(c.Line, c.Column, c.Content()[:end[1]])
	} else if bytes.Contains(c.Content(), []byte("\r---")) {
		lost.Message, lost.Repair = "kubectl reads only the first document of a file whose lines end in a lone carriage return", lineEndRepair
	}
	lost.Position = c.position(line, column, 1)
	return lost
}

func notAnObject(value any) diag.Finding {
	fault := diag.Errorf(diag.Syntax, nil, "this document is not an object with apiVersion and kind")
	if _, isList := value.([]any); isList {
		fault.Message = "this document is a bare list, which kubectl cannot read"
		fault.Repair = "separate the objects with ---, or put them under the items of a v1 List"
	}
	return fault
}

// checkTypeMeta finds what keeps kubectl from telling the object's type.
func checkTypeMeta(object map[string]any) []diag.Finding {
	var faults []diag.Finding
	for _, key := range [...]string{"apiVersion", "kind"} {
		if value := text(object[key]); value == "" {
			faults = append(faults, missingTypeMeta(object, key))
		} else if key == "apiVersion" && strings.Count(value, "/") > 1 {
			faults = append(faults, diag.Errorf(diag.Syntax, diag.Keys(key), "apiVersion %q has more than one slash", value).WithRepair("write GROUP/VERSION"))
		}
	}
	return faults
}

func missingTypeMeta(object map[string]any, key string) diag.Finding {
	if _, present := object[key]; present {
		return diag.Errorf(diag.Syntax, diag.Keys(key), "%s must be a string that is not empty", key)
	}
	fault := diag.Errorf(diag.Syntax, diag.Keys(key), "%s is missing, so kubectl cannot tell what this object is", key)
	for _, written := range slices.Sorted(maps.Keys(object)) {
		letters := strings.Map(func(r rune) rune {
			if r < utf8.RuneSelf && unicode.IsLetter(r) {
				return r
			}
			return -1
		}, written)
		if strings.EqualFold(letters, key) {
			fault.Path, fault.Anchor, fault.Replacement = diag.Keys(written), diag.AtKey, key
			return fault.WithRepair("write %q instead of %+q", key, written)
		}
	}
	return fault
}
