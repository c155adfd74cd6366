package release

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"": "1.37", "1.34": "1.34", "v1.35.2": "1.35.2", "1.34..1.37": "1.34..1.37", "1.36..1.36": "1.36", "1.34.1..1.35.0": "1.34..1.35.0",
		"1.15..1.16.1": "1.15..1.16.1", "1.16.1..1.17": "1.16..1.17",
	} {
		if target, err := Parse(text); err != nil || target.String() != want {
			t.Errorf("%q: got %v, %v; want %s", text, target, err, want)
		}
	}
	for _, text := range []string{"1", "1.4", "2.0", "latest", "1.37..1.34", "1.34..", "..1.34", "1.34...1.35", "1.34.99999999999999999999"} {
		if target, err := Parse(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, target)
		}
	}
}

func TestARangeCoversThePatchesThatDiffer(t *testing.T) {
	target, _ := Parse("1.16..1.17")
	if got := fmt.Sprint([]Release(target)); got != "[1.16.0 1.16.1 1.16 1.17]" {
		t.Errorf("got %s", got)
	}
	if got := target.First(2); got != "1.16.2" {
		t.Errorf("the last patch of 1.16 stands for those from %s", got)
	}
}

func TestTableIsCompleteAndInOrder(t *testing.T) {
	for f := range featureCount {
		if table[f].description == "" || f > 0 && table[f].since.compare(table[f-1].since) < 0 {
			t.Errorf("entry %d is empty or out of order", f)
		}
	}
}

func TestLinkedIsTheVersionInGoMod(t *testing.T) {
	text, err := os.ReadFile("../../../go.mod")
	if want := "k8s.io/apiserver v0." + strings.TrimPrefix(Linked, "1.") + "\n"; err != nil || !strings.Contains(string(text), want) {
		t.Errorf("go.mod lacks %q (%v)", want, err)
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

func TestALaterReleaseIsJudgedAsTheNewest(t *testing.T) {
	for text, want := range map[string]string{"1.38": "1.37", "1.40.2": "1.37", "1.36..1.39": "1.36..1.37", "1.38..1.39": "1.37"} {
		if target, err := Parse(text); err != nil || target.String() != want || Remark(text) == "" {
			t.Errorf("%s is %v, %v, with the remark %q", text, target, err, Remark(text))
		}
	}
	if remark := Remark("1.34..1.37"); remark != "" {
		t.Errorf("known releases draw the remark %q", remark)
	}
}
