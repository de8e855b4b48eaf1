package calendar

import (
	"errors"
	"strings"
	"testing"
)

func needZoneFiles(t *testing.T) {
	t.Helper()
	if len(cities()) == 0 {
		t.Skip("this machine has no /usr/share/zoneinfo")
	}
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	needZoneFiles(t)
	for name, want := range map[string]string{
		"utc": "UTC", "europe/paris": "Europe/Paris", "Europe/Paris ": "Europe/Paris", "\u00a0ASIA/TOKYO": "Asia/Tokyo",
		"America/New York": "America/New_York", "america/port-au-prince": "America/Port-au-Prince",
	} {
		if got, err := ParseZone(name); err != nil || got.String() != want {
			t.Errorf("%q: got %v, %v; want %s", name, got, err, want)
		}
	}
}

func TestOnlyANearZoneIsSuggested(t *testing.T) {
	needZoneFiles(t)
	for name, want := range map[string]string{
		"Europe/Berln": "Europe/Berlin", "Europe/Pairs": "Europe/Paris", "berlin": "Europe/Berlin", "new york": "America/New_York",
		"Europe/Tokyo": "Asia/Tokyo", `Europe\London`: "Europe/London",
		"UTC+2": "", "PST": "", "CEST": "", "Mars/Olympus": "", "": "", "../etc/passwd": "", strings.Repeat("x", 1000): "",
	} {
		_, err := ParseZone(name)
		unknown, ok := errors.AsType[*UnknownZoneError](err)
		if !ok || strings.Join(unknown.Suggestions, " ") != want || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want the suggestion %q", name, err, want)
		}
	}
}
