package servererr

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"
)

// A SyntaxProblem is what a YAML or JSON parser stopped at.
type SyntaxProblem int

// The problems that callers tell apart.
const (
	OtherSyntax SyntaxProblem = iota
	MisplacedColon
	MissingColon
	MissingKey
	MissingDash
	MissingComma
	UnknownEscape
	UnclosedQuote
	ReservedCharacter
	MissingAnchorName
	UnknownAnchor
	CollectionAsKey
	ControlCharacter
	NestedTooDeep
	TooManyAliases
)

// A Syntax is an error of kubectl's YAML parser or of the JSON parser.
type Syntax struct {
	Problem SyntaxProblem
	Reason  string // the parser's words, without the line
	Line    int    // from 1; also 1 where the parser names none
	Anchor  string // for UnknownAnchor
}

var (
	yamlError   = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	jsonTooDeep = regexp.MustCompile(`^(?:invalid character '[\[{]' )?exceeded max depth$`)
)

// yamlProblems has what to add to the line that each error names: the parser
// counts lines from 0 and its scanner from 1, and a key without a colon is
// noticed only on the next line.
var yamlProblems = []struct {
	reason    *regexp.Regexp
	problem   SyntaxProblem
	lineShift int
}{
	{regexp.MustCompile(`^mapping values are not allowed in this context$`), MisplacedColon, 0},
	{regexp.MustCompile(`^could not find expected ':'$`), MissingColon, -1},
	{regexp.MustCompile(`^did not find expected key$`), MissingKey, 1},
	{regexp.MustCompile(`^did not find expected '-' indicator$`), MissingDash, 1},
	{regexp.MustCompile(`^did not find expected ',' or '[\]}]'$`), MissingComma, 1},
	{regexp.MustCompile(`^did not find expected (?:node content|<document start>)$`), OtherSyntax, 1},
	{regexp.MustCompile(`^found unknown escape character$`), UnknownEscape, 0},
	{regexp.MustCompile(`^found unexpected end of stream$`), UnclosedQuote, 0},
	{regexp.MustCompile(`^found character that cannot start any token$`), ReservedCharacter, 0},
	{regexp.MustCompile(`^did not find expected alphabetic or numeric character$`), MissingAnchorName, 0},
	{regexp.MustCompile(`^unknown anchor '([\w-]+)' referenced$`), UnknownAnchor, 0},
	{regexp.MustCompile(`^invalid map key: `), CollectionAsKey, 0},
	{regexp.MustCompile(`^control characters are not allowed$`), ControlCharacter, 0},
	{regexp.MustCompile(`^exceeded max depth of \d+$`), NestedTooDeep, 0},
	{regexp.MustCompile(`^document contains excessive aliasing$`), TooManyAliases, 0},
}

// ReadSyntax reads an error from parsing a manifest.
func ReadSyntax(err error) Syntax {
	syntax := Syntax{Reason: err.Error(), Line: 1}
	parts := yamlError.FindStringSubmatch(err.Error())
	if parts == nil {
		if jsonTooDeep.MatchString(err.Error()) {
			syntax.Problem = NestedTooDeep
		}
		return syntax
	}
	syntax.Reason = parts[2]
	shift := 0
	for _, known := range yamlProblems {
		if match := known.reason.FindStringSubmatch(syntax.Reason); match != nil {
			syntax.Problem, shift = known.problem, known.lineShift
			if known.problem == UnknownAnchor {
				syntax.Anchor = match[1]
			}
			break
		}
	}
	if line, err := strconv.Atoi(parts[1]); err == nil {
		syntax.Line = max(line+shift, 1)
	}
	return syntax
}

var (
	unknownSetting = regexp.MustCompile(`(?s)^(line \d+: field .*) not found in type \S+$`)
	notAList       = regexp.MustCompile(`(?s)^(line \d+: cannot unmarshal .*) into \[\]string$`)
)

// SettingsFaults returns the faults in an error from decoding YAML into a Go
// struct. Those that a user is likely to meet do not name Go types.
func SettingsFaults(err error) []string {
	mismatch, isMismatch := errors.AsType[*yaml3.TypeError](err)
	if !isMismatch {
		return []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	}
	faults := make([]string, len(mismatch.Errors))
	for i, fault := range mismatch.Errors {
		fault = unknownSetting.ReplaceAllString(fault, "$1 is not known")
		faults[i] = notAList.ReplaceAllString(fault, "$1 into a list")
	}
	return faults
}
