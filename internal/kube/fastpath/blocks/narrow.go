package blocks

import (
	"github.com/crdsmith/crdsmith/internal/diag"
)

// Narrow takes a text that Read has not declined, and empties the lines of the blocks that a path seems not to enter.
// All that is left keeps its place. A wrong guess only loses the path.
func Narrow(text []byte, path diag.Path) (narrow []byte) {
	// fields has the key that the path takes in each block that it enters.
	var fields []string
	for i := 0; i < len(path); i++ {
		if path[i].Key == key {
			i++
			fields = append(fields, path[:min(i+1, len(path))].Last()+":")
		}
	}
	// depth counts the open blocks, and kept those of them that stay.
	depth, kept, isOnPath := 0, 0, true
	split(text, visitor{
		line: func(line []byte, indent int) {
			if depth == kept {
				narrow = append(narrow, line...)
				if own := line[indent:]; depth > 0 && indentOf(own) == 0 && len(own) > 0 {
					isOnPath = string(own) == fields[depth-1]
				}
			}
			narrow = append(narrow, '\n')
		},
		enter: func() {
			if depth == kept && isOnPath && depth < len(fields) {
				kept++
			}
			depth++
		},
		leave: func() {
			if depth--; kept > depth {
				kept, isOnPath = depth, true
			}
		},
	})
	return narrow
}
