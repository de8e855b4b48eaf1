package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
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

// parseDecimal reads base ten alone: 010 is ten, and NaN and infinity are not numbers.
func parseDecimal(text string, low, high float64) (float64, error) {
	if !decimalPattern.MatchString(text) {
		return 0, fmt.Errorf("%s is not a number, such as 12 or 0.5", quote(text))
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

// replicas is a count of nodes.
type replicas struct{}

func (replicas) parse(text string) (int, error) {
	count, err := parseWhole(text, 1, maxReplicas)
	return int(count), err
}

// cellCap is CELLD_MAX_RESIDENT_CELLS.
type cellCap struct{}

func (cellCap) parse(text string) (uint64, error) { return parseWhole(text, 0, maxCells) }

func (cellCap) show(cells uint64) string {
	if cells == 0 {
		return "0 (hosts no cells)"
	}
	return strconv.FormatUint(cells, 10)
}

// percent is whole, from 1 to 100, with or without its sign.
type percent struct{}

func (percent) parse(text string) (recommend.Percent, error) {
	digits, hasSign := strings.CutSuffix(text, "%")
	digits = strings.TrimSpace(digits)
	share, err := parseDecimal(strings.Replace(digits, ",", ".", 1), 0, 1)
	if err == nil && share > 0 && !hasSign && digits != "1" {
		return 0, fmt.Errorf("%s looks like a fraction, but this is a percentage; write %.0f", quote(text), max(1, share*100))
	}
	whole, err := parseWhole(digits, 1, 100)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole percentage from 1 to 100", quote(text))
	}
	return recommend.Percent(whole), nil
}

func (percent) show(target recommend.Percent) string { return fmt.Sprintf("%d%%", target) }

// orOff is the target of a signal that may be off, which it holds as 0. One fleet can so undo a lower layer.
type orOff[T comparable, K kind[T]] struct{}

func (orOff[T, K]) parse(text string) (off T, _ error) {
	if strings.EqualFold(text, "off") || strings.EqualFold(text, "false") { // Helm rewrites an unquoted off as false.
		return off, nil
	}
	var k K
	return k.parse(text)
}

func (orOff[T, K]) show(target T) string {
	var on Setting[T, K]
	if on.setUnlessZero(target); !on.IsKnown() {
		return "off"
	}
	return on.show()
}

// latency is milliseconds, with or without their unit.
type latency struct{}

func (latency) parse(text string) (time.Duration, error) {
	milliseconds, err := parseWhole(withoutUnit(text, "ms"), 1, float64(time.Hour.Milliseconds()))
	return time.Duration(milliseconds) * time.Millisecond, err
}

func (latency) show(d time.Duration) string { return fmt.Sprintf("%dms", d.Milliseconds()) }

// cpus is typed as cores, or as Kubernetes's thousandths as in 500m, and held as thousandths.
type cpus struct{}

func (cpus) parse(text string) (uint64, error) {
	if thousandths, ok := strings.CutSuffix(text, "m"); ok {
		return parseWhole(thousandths, 1, maxCPUs*1000)
	}
	cores, err := parseDecimal(text, 0.001, maxCPUs)
	return uint64(math.Round(cores * 1000)), err
}

func (cpus) show(thousandths uint64) string { return showDecimal(float64(thousandths) / 1000) }

// cost is an amount of money.
type cost struct{}

func (cost) parse(text string) (float64, error) { return parseDecimal(text, 0, 1e9) }
func (cost) show(amount float64) string         { return showDecimal(amount) }

// currency is the symbol or code that is shown beside costs.
type currency struct{}

func (currency) parse(text string) (string, error) {
	const longest = 8
	if utf8.RuneCountInString(text) > longest || strings.ContainsFunc(text, unicode.IsDigit) {
		return "", fmt.Errorf("%s is not a currency's symbol or code, such as $ or EUR", quote(text))
	}
	return name{}.parse(text)
}

// onOff is a switch.
type onOff struct{}

func (onOff) parse(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", quote(text))
}

// strategy is a strategy's name.
type strategy struct{}

func (strategy) parse(text string) (recommend.Strategy, error) {
	all := values[recommend.Strategy, strategy]{recommend.Standing, recommend.Reactive, recommend.Planned, recommend.Scheduled}
	chosen := recommend.Strategy(strings.ToLower(text))
	if !slices.Contains(all, chosen) {
		return "", fmt.Errorf("%s is not one of %s", quote(text), all.show())
	}
	return chosen, nil
}

// zone is a time zone's name.
type zone struct{}

func (zone) parse(text string) (*time.Location, error) { return calendar.ParseZone(text) }

// filePath is a file's name. Only the program can set it empty, to undo that of a lower layer.
type filePath struct{ name }

func (filePath) show(path string) string { return cmp.Or(path, "none") }

// pattern is a path whose last part may have wildcards.
type pattern struct{}

func (pattern) parse(text string) (string, error) {
	if _, err := filepath.Match(filepath.Base(text), ""); err != nil {
		return "", fmt.Errorf("%s is not a valid pattern", quote(text))
	}
	return name{}.parse(text)
}

// findingCode is the code of a finding.
type findingCode struct{}

func (findingCode) parse(text string) (recommend.Code, error) {
	var codes []string
	for _, code := range recommend.Codes() {
		codes = append(codes, string(code))
	}
	if !slices.Contains(codes, text) {
		return "", fmt.Errorf("%s is not a finding's code; the nearest is %s", quote(text), nearest(text, codes))
	}
	return recommend.Code(text), nil
}

// optionalName is printable text. Names reach terminals and logs, where a control character could forge a line.
type optionalName struct{}

func (optionalName) parse(text string) (string, error) {
	unprintable := func(r rune) bool {
		return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}
	if strings.ContainsFunc(text, unprintable) {
		return "", fmt.Errorf("%s has a character that is not printable", quote(text))
	}
	return text, nil
}

// name is an [optionalName] that is not empty.
type name struct{}

func (name) parse(text string) (string, error) {
	if _, err := (anyText{}).parse(text); err != nil {
		return "", err
	}
	return optionalName{}.parse(text)
}

// oneLine is a [name] that may have been folded over several lines.
type oneLine struct{}

func (oneLine) parse(text string) (string, error) {
	return name{}.parse(strings.Join(strings.Fields(text), " "))
}

// anyText may have several lines, but not none.
type anyText struct{}

func (anyText) parse(text string) (string, error) {
	if text == "" {
		return "", errors.New("the value is empty")
	}
	return text, nil
}

// Duration is a positive duration, spelt as in Go (1.5s, 250ms) or in Prometheus (7d, 1w).
type Duration time.Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := d.parse(strings.TrimSpace(string(text)))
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

func (Duration) parse(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		var long model.Duration
		long, err = model.ParseDuration(text)
		d = time.Duration(long)
	}
	switch {
	case err != nil && decimalPattern.MatchString(text):
		return 0, fmt.Errorf("%s has no unit; write a duration such as 30s, 10m or 7d", quote(text))
	case err != nil:
		return 0, fmt.Errorf("%s is not a duration such as 30s, 10m or 7d", quote(text))
	case d <= 0:
		return 0, fmt.Errorf("%s is not a positive duration", quote(text))
	}
	return d, nil
}

func (Duration) show(d time.Duration) string { return Duration(d).String() }

// sizePattern admits no comma, which humanize would drop, reading 1,5Gi as 15Gi.
var sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([A-Za-z]*)$`)

// dockerUnit is how Docker and Compose spell powers of 1024. Kubernetes spells powers of 1000 in capitals.
var dockerUnit = regexp.MustCompile(`^([kmgtp])b?$`)

// splitSize returns a size's number, and its unit as Kubernetes would spell it.
func splitSize(text string) (number, unit string) {
	if parts := sizePattern.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		return parts[1], dockerUnit.ReplaceAllString(parts[2], "${1}i")
	}
	return "", ""
}

// memorySize is bytes: 2Gi and 2g are in powers of 1024, and 2G in powers of 1000.
type memorySize struct{}

func (memorySize) parse(text string) (uint64, error) {
	number, unit := splitSize(text)
	size, err := humanize.ParseBytes(number + unit)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s is not a size such as 8Gi or 1536Mi", quote(text))
	case size < mebibyte && unit == "":
		return 0, fmt.Errorf("%s has no unit; write a size such as 8Gi or 1536Mi", quote(text))
	case size < mebibyte || size > maxMemory:
		return 0, fmt.Errorf("%s is not between 1Mi and 1Pi", quote(text))
	}
	return size, nil
}

// warnOfDecimalUnit warns of a valid size such as 256M, which is often copied from a tool that means more by it.
func warnOfDecimalUnit(text string) string {
	number, unit := splitSize(text)
	prefix := strings.TrimSuffix(strings.ToUpper(unit), "B")
	if len(prefix) != 1 {
		return ""
	}
	size, _ := memorySize{}.parse(text)
	return fmt.Sprintf("%s is read in powers of 1000, as %s. If it comes from systemd or Docker, which count in powers of 1024, write %s%si",
		text, memorySize{}.show(size), number, prefix)
}

// gibibytes is typed as GiB, and held as bytes.
type gibibytes struct{}

func (gibibytes) parse(text string) (uint64, error) {
	count, err := parseDecimal(withoutUnit(text, "GiB", "Gi", "gb", "g"), 0.001, maxMemory/gibibyte)
	return uint64(count * gibibyte), err
}

// mebibytes is typed as MiB, which is what CELLD_MAX_RSS_MB counts despite its name, and held as bytes.
type mebibytes struct{}

func (mebibytes) parse(text string) (uint64, error) {
	count, err := parseWhole(withoutUnit(text, "MiB", "Mi", "MB", "mb", "m"), 0, maxMemory/mebibyte)
	return count * mebibyte, err
}

// withoutUnit drops a unit that only repeats what the key's name says.
func withoutUnit(text string, units ...string) string {
	for _, unit := range units {
		if number, ok := strings.CutSuffix(text, unit); ok {
			return strings.TrimSpace(number)
		}
	}
	return text
}

func (memorySize) show(size uint64) string {
	switch {
	case size%gibibyte == 0:
		return fmt.Sprintf("%dGi", size/gibibyte)
	case size%mebibyte == 0:
		return fmt.Sprintf("%dMi", size/mebibyte)
	}
	return fmt.Sprintf("%.1fMi", float64(size)/mebibyte)
}

func (mebibytes) show(size uint64) string {
	if size == 0 {
		return "0 (never sheds)"
	}
	return strconv.FormatUint(size/mebibyte, 10)
}
