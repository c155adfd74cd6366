package explain

import (
	"strings"
	"testing"
)

func TestRespellings(t *testing.T) {
	for _, c := range []struct {
		measure    *Measure
		text, want string
	}{
		{Quantity, "50GB", "50G 50Gi"},
		{Quantity, "10KB", "10k 10Ki"},
		{Quantity, "512 MiB", "512Mi"},
		{Quantity, "1,5gi", "1.5Gi"},
		{Quantity, "500 m", "500m"},
		{Quantity, "2 cores", "2"},
		{Quantity, "1,000Mi", ""},
		{Quantity, "100ms", ""},
		{Quantity, "large", ""},
		{Duration, "1d", "24h"},
		{Duration, "1d 12 hours", "36h"},
		{Duration, "90 mins", "90m"},
		{Duration, "30", "30s 30m 30h"},
		{Duration, "1M", ""},
		{Duration, "9999y", ""},
		{Duration, "", ""},
	} {
		if got := strings.Join(c.measure.Respellings(c.text, c.measure.Parses), " "); got != c.want {
			t.Errorf("the %s %q is respelt as %q, want %q", c.measure.Name, c.text, got, c.want)
		}
	}
}

func FuzzAdvice(f *testing.F) {
	f.Add("50GB")
	f.Add("1,5d 3 hours")
	f.Fuzz(func(t *testing.T, text string) {
		for _, measure := range []*Measure{Quantity, Duration} {
			advice := measure.Advice(text, measure.Parses)
			if last := advice[strings.LastIndex(advice, " ")+1:]; !measure.Parses(last) {
				t.Errorf("the advice for %q is %q, which names no %s", text, advice, measure.Name)
			}
		}
	})
}
