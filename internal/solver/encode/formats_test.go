package encode

import (
	"slices"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// A pattern that left out a string of its format would prove what is not so.
func TestFormatsAgreeWithUpstream(t *testing.T) {
	alphabet := []rune("0123456789afgzAFTZ-+:./@=#*_ ,()\n\té")
	odd := []string{"::ffff:1.2.3.4", "001.2.3.4", "::", "::/0", "0000.5e00.5301", "00005e005301", "*", "/", "a@b", "1 ns", "0", "a", "ab==", "2020-01-01t00:00:00z", "#abc"}
	edits := 3000
	if testing.Short() {
		edits = 300
	}
	for name, f := range formats {
		formula, r := stringsOf(name), random.New(1)
		if sample := padded(name, f.sample(2), 50); !strfmt.Default.Validates(name, sample) {
			t.Errorf("%s: the sample %q is none", name, sample)
		}
		known := append([]string{f.sample(1)}, odd...)
		for range edits {
			text := []rune(random.Pick(r, known...))
			at := r.IntN(len(text) + 1)
			text = slices.Replace(text, at, min(len(text), at+r.IntN(2)), []rune{random.Pick(r, alphabet...)}[:r.IntN(2)]...)
			want := strfmt.Default.Validates(name, string(text))
			if formula.Holds(string(text)) != want {
				t.Fatalf("%s: upstream says %v of %q", name, want, string(text))
			}
			if want {
				known = append(known, string(text))
			}
		}
	}
}
