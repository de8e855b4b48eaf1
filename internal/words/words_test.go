package words

import (
	"math"
	"testing"
	"time"
)

func TestDuration(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"-5s":      "0 seconds",
		"0s":       "0 seconds",
		"250ms":    "250 milliseconds",
		"999.9ms":  "1 second",
		"59.7s":    "1 minute",
		"75s":      "1 minute 15 seconds",
		"4m59.7s":  "5 minutes",
		"9m45s":    "10 minutes",
		"59m45s":   "1 hour",
		"150m":     "2 hours 30 minutes",
		"23h45m":   "1 day",
		"84h":      "3 days 12 hours",
		"290h":     "12 days",
		"2400000h": "100,000 days",
	} {
		d, err := time.ParseDuration(given)
		if err != nil {
			t.Fatal(err)
		}
		if got := Duration(d); got != want {
			t.Errorf("Duration(%s) = %q, want %q", given, got, want)
		}
	}
}

func TestFigures(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{Number(-2520), "-2,520"},
		{Number(uint64(math.MaxUint64)), "18,446,744,073,709,551,615"},
		{Decimal(1250.499), "1,250.5"},
		{Bytes(1127 << 20), "1.1 GiB"},
		{Percent(0.704), "70%"},
		{Counted(1, "change"), "1 change"},
		{Nodes(0), "0 nodes"},
		{SomeNodes(2, 2), "both nodes"},
		{List([]string{"a", "b", "c"}, "or"), "a, b or c"},
		{Sentences("one", "", "two?"), "One. Two?"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
