package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// Every parser here takes text, whatever type YAML would have given it. That is
// how a flag, a variable and a file get the same value, or the same refusal.

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30

	// These bounds are far above real use, and keep products of settings from overflowing.
	maxReplicas = 1_000_000
	maxCells    = 1_000_000_000
	maxMemory   = 1 << 50
	maxCPUs     = 100_000
)

var (
	decimalPattern = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	groupedPattern = regexp.MustCompile(`^[1-9]\d{0,2}([,_]\d{3})+$`)
	// In much of the world 1.000 is a thousand.
	pointGroupedPattern = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
)

// quote returns a user's text for a message. It withholds what may be a URL's
// password or token, wherever that was typed.
func quote(text string) string {
	if strings.ContainsAny(text, "@?") {
		return "the value"
	}
	const longest = 60
	if utf8.RuneCountInString(text) > longest {
		return fmt.Sprintf("%.*q...", longest, text)
	}
	return strconv.Quote(text)
}

func isDecimal(text string) bool { return decimalPattern.MatchString(text) }

// parseDecimal reads base ten alone: 010 is ten, and NaN and infinity are not numbers.
func parseDecimal(text string, low, high float64) (float64, error) {
	if !isDecimal(text) {
		if isDecimal(strings.Replace(text, ",", ".", 1)) {
			return 0, fmt.Errorf("%s has a comma; write decimals with a point, and no thousands separator", quote(text))
		}
		return 0, fmt.Errorf("%s is not a number", quote(text))
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number < low || number > high {
		return 0, fmt.Errorf("%s is not between %s and %s", quote(text), showDecimal(low), showDecimal(high))
	}
	return math.Abs(number), nil // No bound is negative, but -0 is within them.
}

func showDecimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func parseWhole(text string, low, high float64) (uint64, error) {
	if pointGroupedPattern.MatchString(text) {
		return 0, fmt.Errorf("%s is ambiguous; write a whole number with no point", quote(text))
	}
	if groupedPattern.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "").Replace(text)
	}
	number, err := parseDecimal(text, low, high)
	if err == nil && number != math.Trunc(number) {
		return 0, fmt.Errorf("%s is not a whole number", quote(text))
	}
	return uint64(number), err
}

func parseReplicas(text string) (int, error) {
	count, err := parseWhole(text, 1, maxReplicas)
	return int(count), err
}

func parseCellCap(text string) (uint64, error) { return parseWhole(text, 0, maxCells) }

func showCellCap(cells uint64) string {
	if cells == 0 {
		return "0 (hosts no cells)"
	}
	return strconv.FormatUint(cells, 10)
}

func parsePercent(text string) (recommend.Percent, error) {
	digits, hasSign := strings.CutSuffix(text, "%")
	digits = strings.TrimSpace(digits)
	share, err := parseDecimal(strings.Replace(digits, ",", ".", 1), 0, 1)
	if err == nil && share > 0 && !hasSign && digits != "1" {
		return 0, fmt.Errorf("%s looks like a fraction, but this is a percentage; write %.0f", quote(text), max(1, share*100))
	}
	percent, err := parseWhole(digits, 1, 100)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole percentage from 1 to 100", quote(text))
	}
	return recommend.Percent(percent), nil
}

func showPercent(percent recommend.Percent) string { return fmt.Sprintf("%d%%", percent) }

// parseLatency reads milliseconds, with or without their unit.
func parseLatency(text string) (time.Duration, error) {
	milliseconds, err := parseWhole(strings.TrimSpace(strings.TrimSuffix(text, "ms")), 1, float64(time.Hour.Milliseconds()))
	return time.Duration(milliseconds) * time.Millisecond, err
}

func showLatency(latency time.Duration) string {
	return strconv.FormatInt(latency.Milliseconds(), 10) + "ms"
}

// parseCPUs reads cores, or Kubernetes's thousandths as in 500m, and returns thousandths.
func parseCPUs(text string) (uint64, error) {
	if thousandths, ok := strings.CutSuffix(text, "m"); ok {
		return parseWhole(thousandths, 1, maxCPUs*1000)
	}
	cores, err := parseDecimal(text, 0.001, maxCPUs)
	return uint64(math.Round(cores * 1000)), err
}

func showCPUs(thousandths uint64) string { return showDecimal(float64(thousandths) / 1000) }

func parseCost(text string) (float64, error) { return parseDecimal(text, 0, 1e9) }

// parseCurrency reads the symbol or code that is shown beside costs.
func parseCurrency(text string) (string, error) {
	const longest = 8
	if utf8.RuneCountInString(text) > longest || strings.ContainsFunc(text, unicode.IsDigit) {
		return "", fmt.Errorf("%s is not a currency's symbol or code, such as $ or EUR", quote(text))
	}
	return parseName(text)
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", quote(text))
}

func parseStrategy(text string) (recommend.Strategy, error) {
	strategy := recommend.Strategy(strings.ToLower(text))
	if strategy != recommend.Standing && strategy != recommend.Reactive && strategy != recommend.Planned && strategy != recommend.Scheduled {
		return "", fmt.Errorf("%s is not %s, %s or %s", quote(text), recommend.Reactive, recommend.Planned, recommend.Scheduled)
	}
	return strategy, nil
}

// parseName reads printable text. Names reach terminals and logs, where a
// control character could forge a line.
func parseName(text string) (string, error) {
	unprintable := func(r rune) bool {
		return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}
	if strings.ContainsFunc(text, unprintable) {
		return "", fmt.Errorf("%s has a character that is not printable", quote(text))
	}
	return parseText(text)
}

func parseText(text string) (string, error) {
	if text == "" {
		return "", errors.New("the value is empty")
	}
	return text, nil
}

func showText[T ~string](text T) string { return string(text) }
