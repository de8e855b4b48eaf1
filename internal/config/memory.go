package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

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
