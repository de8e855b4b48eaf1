package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// Duration is a positive duration, spelt as in Go (1.5s, 250ms) or in Prometheus (7d, 1w).
type Duration time.Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := parseDuration(strings.TrimSpace(string(text)))
	if err == nil {
		*d = Duration(parsed)
	}
	return err
}

// String returns a spelling that UnmarshalText reads back as d.
func (d Duration) String() string {
	if time.Duration(d)%time.Millisecond != 0 {
		return time.Duration(d).String() // Prometheus's spelling stops at milliseconds.
	}
	return model.Duration(d).String()
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		var long model.Duration
		long, err = model.ParseDuration(text)
		d = time.Duration(long)
	}
	switch {
	case err != nil && isDecimal(text):
		return 0, fmt.Errorf("%s has no unit; write a duration such as 30s, 10m or 7d", quote(text))
	case err != nil:
		return 0, fmt.Errorf("%s is not a duration such as 30s, 10m or 7d", quote(text))
	case d <= 0:
		return 0, fmt.Errorf("%s is not a positive duration", quote(text))
	}
	return d, nil
}

func showDuration(d time.Duration) string { return Duration(d).String() }
