package random

import "strings"

// yamlStarts and yamlEnds put what lies between them in each of YAML's styles.
var (
	yamlStarts = []string{
		"", "a: ", "a:\n  ", "a:\n- ", "a:\n  b: ", "a:\n  - b: ", "a:\n  b:\n  - c: 1\n", "a: x\n  ", "a: \"", "a: '", "a: 'x\n  ",
		"a: |\n  ", "a: >\n  ", "a: |+\n  x\n", "a: >\n  x\n  ", "a: >-\n  x\n\n   ", "a:\n- |\n  x\n", "a: [", "a: {", "a: [x,\n  ", "a: {x: ", "a: [{x: y}, ",
	}
	yamlEnds   = []string{"\n", "\n", "\n", "]\n", "}\n", "\"\n", "'\n", "\nz: 1\n", "\n  z: 1\n"}
	yamlPieces = []string{
		"a", "b", "c d", "é", "\u00a0", "y", "No", "null", "~", "=", "<<",
		"0", "1", "-1", ".", "1.5", "e3", "_", "+", "0x", "0o7", "017", "0b1", ".inf", "2001-01-01", "1:20",
		": ", ": ", ":", ":\n", "- ", "- ", "-", "? ", "?", ",", ", ", "[", "]", "{", "}", "{}", "[]", "#", " #x", "---", "...", "!", "&", "*", "%", "@", "`",
		"|", "|-", "|+", "|2", ">", ">-", ">+", ">1", "'", "''", "'x'", `"`, `"x"`,
		`\`, `\n`, `\t`, `\ `, `\/`, `\_`, `\N`, `\0`, `\x41`, `\xff`, `\u00e9`, `\ud83d`, `\U0001F600`, "\\\n",
		" ", "  ", "\t", "\n", "\n", "\n\n", "\r\n", "\n ", "\n  ", "\n  ", "\n   ", "\n    ", "\n\n  ", " \n  ",
	}
)

// YAML returns a short text of YAML's punctuation, of which about a quarter is valid.
func (r Rand) YAML() string {
	var text strings.Builder
	text.WriteString(Pick(r, yamlStarts...))
	for range 1 + r.IntN(8) {
		text.WriteString(Pick(r, yamlPieces...))
	}
	return text.String() + Pick(r, yamlEnds...)
}
