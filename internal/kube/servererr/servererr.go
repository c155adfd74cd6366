// Package servererr is the only reader of upstream's error texts. It turns
// them into data, so that other packages never branch on wording.
//
// Each pattern is anchored, so that text which a user wrote cannot pass for
// upstream's. The tests produce each text by running upstream, so an upgrade
// that rewords one fails a test.
package servererr

import (
	"regexp"
	"sync"
)

// whole returns a pattern that must match all of a text. It is compiled on
// first use, since most runs meet no error.
func whole(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\A(?:` + pattern + `)\z`) })
}
