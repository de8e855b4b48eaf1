package config

import (
	"testing"
	"time"
)

func TestDurationSpellings(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1.5s": 1500 * time.Millisecond, "250ms": 250 * time.Millisecond, "500us": 500 * time.Microsecond, " 1h30m ": 90 * time.Minute,
		"7d": 7 * 24 * time.Hour, "1w": 7 * 24 * time.Hour, "1d12h": 36 * time.Hour,
	} {
		var got, again Duration
		if err := got.UnmarshalText([]byte(text)); err != nil || time.Duration(got) != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
		if err := again.UnmarshalText([]byte(got.String())); err != nil || again != got {
			t.Errorf("%q is shown as %s, which reads as %v, %v", text, got, again, err)
		}
	}
	for _, text := range []string{"", "0", "0d", "-1s", "15", "soon", "9999999y"} {
		if err := new(Duration).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestMemorySpellings(t *testing.T) {
	for text, want := range map[string]uint64{
		"8Gi": 8 << 30, "8 GiB": 8 << 30, "8gi": 8 << 30, "1.5Gi": 1536 << 20, "1536Mi": 1536 << 20,
		"2g": 2 << 30, "2gb": 2 << 30, "1.5 g": 1536 << 20, "512m": 512 << 20, "512mb": 512 << 20, "2097152k": 2 << 30, "1t": 1 << 40, "2147483648b": 2 << 30,
		"8G": 8e9, "8GB": 8e9, "512M": 512e6, "2147483648": 2 << 30,
	} {
		if got, err := (memorySize{}).parse(text); err != nil || got != want {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestSpellingsOfOneTarget(t *testing.T) {
	for want, spellings := range map[string][]string{
		"node.example:8081": {"node.example:8081", "NODE.Example:08081", "node.example.:8081", "HTTP://node.example:8081/", "http://node.example:8081/state", "node.example:8081/state/"},
		"127.0.0.1:8081":    {"127.0.0.1:8081", "localhost:8081", "[::ffff:127.0.0.1]:8081"},
		"[fd00::a]:8081":    {"[fd00::a]:8081", "[FD00:0:0:0:0:0:0:A]:8081", "http://[fd00::000a]:8081/state"},
		"celld_1:8081":      {"celld_1:8081"},
	} {
		for _, text := range spellings {
			if got, err := ParseTarget(text); err != nil || got.Identity().String() != want {
				t.Errorf("%q: got %s, %v; want %s", text, got.Identity(), err, want)
			}
		}
	}
}
