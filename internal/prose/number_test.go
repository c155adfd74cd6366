package prose

import "testing"

func TestAnotherNumberIsNoSlip(t *testing.T) {
	for word, isCertain := range map[string]bool{"TLSv1.3": false, "TLSw1.2": true} {
		if _, got := OnlyClosest(word, []string{"TLSv1.2"}); got != isCertain {
			t.Errorf("%s: got %v", word, got)
		}
	}
}
