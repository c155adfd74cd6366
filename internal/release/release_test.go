package release

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"": "1.37", "1.34": "1.34", "v1.35.2": "1.35.2", "1.34..1.37": "1.34..1.37", "1.36..1.36": "1.36", "1.34.1..1.35.0": "1.34..1.35.0",
	} {
		if target, err := Parse(text); err != nil || target.String() != want {
			t.Errorf("%q: got %v, %v; want %s", text, target, err, want)
		}
	}
	for _, text := range []string{"1", "1.4", "1.38", "2.0", "latest", "1.37..1.34", "1.34..", "..1.34", "1.34...1.35", "1.34.99999999999999999999"} {
		if target, err := Parse(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, target)
		}
	}
}

func TestMemoComputesOnceForReleasesThatBehaveAlike(t *testing.T) {
	target, _ := Parse("1.34..1.37")
	var inner, outer Memo[bool]
	computed := 0
	for _, r := range target {
		got := outer.Get(r.Behavior(), func(b *Behavior) bool {
			computed++
			return inner.Get(b, func(b *Behavior) bool { return b.Has(NumberRanges) })
		})
		if want := r.minor >= 36; got != want {
			t.Errorf("%s: got %v", r, got)
		}
	}
	if computed != 2 {
		t.Errorf("computed %d times, want 2", computed)
	}
}
