package fastpath

import "testing"

func TestSwitch(t *testing.T) {
	for setting, want := range map[string]bool{"": false, "on": false, "off": true, "off=pruner": true, "off=rules,pruner": true, "off=rules": false} {
		if got := turnsOff(setting, Pruner); got != want {
			t.Errorf("%q turns the pruner off: %v, want %v", setting, got, want)
		}
	}
}
