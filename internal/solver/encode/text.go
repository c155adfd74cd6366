package encode

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A textFunction is a function of CEL that returns a string.
type textFunction struct {
	// results is a pattern that all its results match, or "".
	results string
	// A receiver that has a result between prefix and suffix is likely to give it.
	prefix, suffix string
}

var textFunctions = map[string]textFunction{
	"getScheme":      {results: `^([a-z][-+.a-z0-9]*)?$`, suffix: "://example.com/"},
	"getHost":        {prefix: "https://", suffix: "/"},
	"getHostname":    {prefix: "https://", suffix: "/"},
	"getPort":        {results: `^[0-9]*$`, prefix: "https://example.com:", suffix: "/"},
	"getEscapedPath": {prefix: "https://example.com"},
	"lowerAscii":     {results: `^[^A-Z]*$`},
	"upperAscii":     {results: `^[^a-z]*$`},
	"charAt":         {},
	"find":           {},
	"join":           {},
	"replace":        {},
	"substring":      {},
	"trim":           {},
}

// termOrText is term that also takes an expression which computes a string. The
// solver cannot compute that, but reasons about all that is asked of one result.
func (s *scope) termOrText(e ast.Expr) (_ term, isTerm bool) {
	if t, isTerm := s.term(e); isTerm {
		return t, true
	}
	name, operands := called(e)
	function, isText := textFunctions[name]
	if name == operators.Index {
		list, _ := called(operands[0])
		isText = list == "split" || list == "findAll"
	}
	if !isText {
		return term{}, false
	}
	if name == "getScheme" {
		e = withoutCaseChange(e)
	}
	text, possible, source := canonical(e, s.subject), logic.True, s.sourceOf(e, function)
	if function.results != "" {
		possible = logic.Matches(function.results)
	}
	where := func(f *logic.Formula) *logic.Formula {
		test, known := s.predicateOf(text, e, givesText, func(value any) bool {
			result, isDefined := s.evaluate(text, value).(string)
			return isDefined && f.Holds(result)
		})
		test.Result, test.Source = logic.And(possible, f), source
		return cmp.Or(known, logic.Passes(test))
	}
	return term{s.node.child(new(textSchema)), "string", where}, true
}

// sourceOf guesses, from a result, the stored string at the start of a chain of calls. It is nil if there is none.
func (s *scope) sourceOf(e ast.Expr, function textFunction) func(result string) *logic.Formula {
	t, isTerm := s.term(e)
	for !isTerm {
		_, operands := called(e)
		if len(operands) == 0 {
			return nil
		}
		e = operands[0]
		t, isTerm = s.term(e)
	}
	return func(result string) *logic.Formula {
		likeliest := function.prefix + result + function.suffix
		options := []*logic.Formula{t.where(logic.Among(likeliest))}
		for _, pattern := range []string{"^" + regexp.QuoteMeta(likeliest), regexp.QuoteMeta(likeliest) + "$", regexp.QuoteMeta(result)} {
			options = append(options, t.where(logic.Matches(pattern)))
		}
		return logic.Or(options...)
	}
}

// A caseChange is lowerAscii or upperAscii.
type caseChange struct{ apply, undo func(rune) rune }

var caseChanges = map[string]caseChange{
	"lowerAscii": {apply: unicode.ToLower, undo: unicode.ToUpper},
	"upperAscii": {apply: unicode.ToUpper, undo: unicode.ToLower},
}

// withoutCaseChange turns url(a.lowerAscii()).getScheme() into url(a).getScheme(). The
// scheme is in lower case either way, and case does not decide whether a URL is valid.
func withoutCaseChange(scheme ast.Expr) ast.Expr {
	function, parsed := called(children(scheme)[0])
	if function != "url" {
		return scheme
	}
	function, changed := called(parsed[0])
	if _, isChanged := caseChanges[function]; !isChanged {
		return scheme
	}
	factory := ast.NewExprFactory()
	return factory.NewMemberCall(0, "getScheme", factory.NewCall(0, "url", changed[0]))
}

// changedCase takes apart a.lowerAscii() and a.upperAscii().
func (s *scope) changedCase(e ast.Expr) (_ term, _ caseChange, isChanged bool) {
	function, operands := called(e)
	change, isChanged := caseChanges[function]
	if !isChanged {
		return term{}, change, false
	}
	t, isTerm := s.termOrText(operands[0])
	return t, change, isTerm && t.celType == "string"
}

// giving holds for the strings that have the text, between two anchors, once their case is changed.
func (c caseChange) giving(start, text, end string) *logic.Formula {
	var pattern strings.Builder
	for _, r := range text {
		switch {
		case r > unicode.MaxASCII || !unicode.IsLetter(r):
			pattern.WriteString(regexp.QuoteMeta(string(r)))
		case c.apply(r) != r:
			return logic.False
		default:
			pattern.WriteString("[" + string(r) + string(c.undo(r)) + "]")
		}
	}
	return logic.Matches(start + pattern.String() + end)
}

// among translates the comparison of an expression with one constant or several.
func (s *scope) among(e ast.Expr, values ...any) (_ outcome, translated bool) {
	isOtherKind := func(value any) bool { return logic.KindOf(value) != logic.String }
	if t, change, isChanged := s.changedCase(e); isChanged && !slices.ContainsFunc(values, isOtherKind) {
		options := make([]*logic.Formula, len(values))
		for i, value := range values {
			options[i] = change.giving("^", value.(string), "$")
		}
		return t.meets(logic.Or(options...)), true
	}
	t, isTerm := s.termOrText(e)
	if !isTerm || !isScalar(t.celType) {
		return outcome{}, false
	}
	return t.meets(logic.Among(values...)), true
}

// stringFunction translates matches, startsWith, endsWith and contains, each as a pattern.
func (s *scope) stringFunction(function string, operands []ast.Expr) (_ outcome, translated bool) {
	text, isConstant := constantOf[string](operands[len(operands)-1])
	if !isConstant {
		return outcome{}, false
	}
	var start, end string
	switch function {
	case "startsWith":
		start = "^"
	case "endsWith":
		end = "$"
	}
	if function != "matches" {
		if t, change, isChanged := s.changedCase(operands[0]); isChanged {
			return t.meets(change.giving(start, text, end)), true
		}
		text = start + regexp.QuoteMeta(text) + end
	}
	t, isTerm := s.termOrText(operands[0])
	if !isTerm || t.celType != "string" && t.celType != "int-or-string" {
		return outcome{}, false
	}
	f := logic.Matches(text)
	return outcome{t.where(f), t.where(logic.And(logic.Is(logic.String), logic.Not(f)))}, true
}
