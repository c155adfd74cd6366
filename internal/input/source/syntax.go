package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/diag"
)

const lineEndRepair = "save the file with LF or CRLF line ends"

var (
	parserLine    = regexp.MustCompile(`^line (\d+): `)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// parserAdvice turns the YAML parser's complaints into repairs.
var parserAdvice = []struct{ complaint, repair string }{
	{"mapping values are not allowed", `quote a value that contains ": ", or correct the indentation of this line`},
	{"could not find expected ':'", `write a key as "key: value", with a space after the colon`},
	{"did not find expected key", "check that this line is indented like its siblings, and that quotes above it are closed"},
	{"did not find expected '-' indicator", "indent this line like the other items of its list"},
	{"did not find expected ',' or", "look for a missing comma or closing bracket here or above"},
	{"unknown escape character", "put a string with backslashes in single quotes"},
	{"unexpected end of stream", "close the quote that is still open"},
	{"cannot start any token", "quote a value that starts with @, ` or %"},
	{"did not find expected alphabetic or numeric", "quote a value that starts with * or &"},
	{"unknown anchor", "define the anchor earlier in the same document, or quote a value that starts with *"},
}

// explainSyntax finds the place of a decoding error, which the parser gives
// roughly or not at all, and its likely cause.
func (c *Chunk) explainSyntax(err error) diag.Finding {
	if value, ok := errors.AsType[*valueError](err); ok {
		fault := diag.Errorf(diag.Syntax, value.path, "%s", value.reason).WithRepair("quote it")
		fault.Position = c.locate(value.path, diag.AtValue)
		return fault
	}
	if fault, isLimit := c.explainLimit(err.Error()); isLimit {
		return fault
	}
	reason := strings.TrimPrefix(err.Error(), "yaml: ")
	fault := diag.Errorf(diag.Syntax, nil, "invalid YAML: %s", parserLine.ReplaceAllString(reason, ""))
	for _, advice := range parserAdvice {
		if strings.Contains(reason, advice.complaint) {
			fault.Repair = advice.repair
			break
		}
	}
	offset := c.offsetOfComplaint(reason)
	line := c.Text[bytes.LastIndexByte(c.Text[:offset], '\n')+1:]
	line, _, _ = bytes.Cut(line, []byte{'\n'})
	indent := line[:len(line)-len(bytes.TrimLeftFunc(line, unicode.IsSpace))]
	var jsonErr *json.SyntaxError
	switch {
	case bytes.IndexByte(c.Text, 0) >= 0:
		fault.Message = "the file holds NUL bytes, as UTF-16 without a byte order mark does, and kubectl cannot read that"
		fault.Repair = "save it as UTF-8"
	case bytes.Contains(line, []byte("{{")) && bytes.Contains(line, []byte("}}")) && !looksLikeJSON(c.Text):
		fault.Message = "this looks like a template that has not been rendered, and it is not valid YAML"
		fault.Repair = "render it first, as in: helm template . | crdsmith check -"
	case looksLikeJSON(c.Text) && errors.As(json.Unmarshal(c.Text, new(json.RawMessage)), &jsonErr):
		fault.Message, fault.Repair = "invalid JSON: "+jsonErr.Error(), ""
		offset = min(int(jsonErr.Offset), len(bytes.TrimRight(c.Text, " \t\r\n"))) - 1
	case bytes.HasPrefix(line, []byte("%YAML")) || bytes.HasPrefix(line, []byte("%TAG")):
		fault.Message, fault.Repair = "kubectl cannot read a YAML directive, since it splits the file at the --- that follows", "remove this line"
	case bytes.ContainsRune(indent, '\t'):
		fault.Message, fault.Repair = "invalid YAML: this line is indented with a tab", "indent with spaces"
	case bytes.ContainsRune(indent, '\u00a0'):
		fault.Message, fault.Repair = "invalid YAML: this line is indented with no-break spaces", "indent with ordinary spaces"
	}
	row, column := advance(c.Line, c.Column, c.Text[:offset])
	fault.Position = c.position(row, column, 1)
	return fault
}

func looksLikeJSON(text []byte) bool {
	rest, opens := bytes.CutPrefix(bytes.TrimSpace(text), []byte("{"))
	return opens && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}

// offsetOfComplaint returns the offset in the text that the parser means.
func (c *Chunk) offsetOfComplaint(reason string) int {
	switch anchor := unknownAnchor.FindStringSubmatch(reason); {
	case anchor != nil:
		return max(bytes.Index(c.Text, []byte("*"+anchor[1])), 0)
	case strings.HasPrefix(reason, "invalid map key"):
		return max(bytes.Index(c.Text, []byte("{{")), 0)
	case strings.Contains(reason, "control characters"):
		return max(bytes.IndexFunc(c.Text, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n\u0085", r) }), 0)
	}
	number := 1
	if match := parserLine.FindStringSubmatch(reason); match != nil {
		number, _ = strconv.Atoi(match[1])
		// The parser counts lines from 0, and its scanner from 1.
		if strings.Contains(reason, "did not find expected") && !strings.Contains(reason, "alphabetic") && !strings.Contains(reason, "comment or line break") {
			number++
		}
		// A key without a colon is noticed only on the next line.
		if strings.Contains(reason, "could not find expected ':'") {
			number--
		}
	}
	offset, start := 0, 0
	for line := range bytes.Lines(c.Text) {
		if content := bytes.TrimLeft(line, " \r\n"); len(content) > 0 && content[0] != '#' {
			offset = start + len(line) - len(content)
		}
		if number--; number <= 0 {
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
	if end := documentEnd.FindIndex(c.Text); end != nil {
		lost.Message, lost.Repair = "kubectl ignores this document, because it follows ... without a --- line", "replace ... with ---"
		line, column = advance(c.Line, c.Column, c.Text[:end[1]])
	} else if bytes.Contains(c.Text, []byte("\r---")) {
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
			fault.Path, fault.Anchor = diag.Keys(written), diag.AtKey
			return fault.WithRepair("write %q instead of %+q", key, written)
		}
	}
	return fault
}
