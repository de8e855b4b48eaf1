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

// parseMemory reads a size as Kubernetes does: Gi is a power of 1024, and G of 1000.
func parseMemory(text string) (uint64, error) {
	parts := sizePattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%s is not a size such as 8Gi or 1536Mi", quote(text))
	}
	number, unit := parts[1], parts[2]
	if unit == "m" || unit == "g" {
		// Docker means powers of 1024 by these, and to Kubernetes 512m is half a byte.
		return 0, fmt.Errorf("%s is ambiguous; write the unit as %si", quote(text), strings.ToUpper(unit))
	}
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

func memorySize() kind[uint64] {
	return kind[uint64]{parse: parseMemory, show: showMemory, caution: cautionOnDecimalUnit}
}

// cautionOnDecimalUnit warns of a valid size such as 256M, which is often copied from a tool that means more by it.
func cautionOnDecimalUnit(text string) string {
	parts := sizePattern.FindStringSubmatch(text)
	number, prefix := parts[1], strings.TrimSuffix(strings.ToUpper(parts[2]), "B")
	if len(prefix) != 1 {
		return ""
	}
	size, _ := parseMemory(text)
	return fmt.Sprintf("%s is read in powers of 1000, as %s. If it comes from systemd or Docker, which count in powers of 1024, write %s%si",
		text, showMemory(size), number, prefix)
}

func parseMemoryGi(text string) (uint64, error) {
	gibibytes, err := parseDecimal(withoutUnit(text, "GiB", "Gi"), 0.001, maxMemory/gibibyte)
	return uint64(gibibytes * gibibyte), err
}

// parseMaxRSS reads CELLD_MAX_RSS_MB, which despite its name counts MiB.
func parseMaxRSS(text string) (uint64, error) {
	mebibytes, err := parseWhole(withoutUnit(text, "MiB", "Mi", "MB"), 0, maxMemory/mebibyte)
	return mebibytes * mebibyte, err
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

func showMemory(size uint64) string {
	switch {
	case size%gibibyte == 0:
		return fmt.Sprintf("%dGi", size/gibibyte)
	case size%mebibyte == 0:
		return fmt.Sprintf("%dMi", size/mebibyte)
	}
	return fmt.Sprintf("%.1fMi", float64(size)/mebibyte)
}

func showMaxRSS(size uint64) string {
	if size == 0 {
		return "0 (never sheds)"
	}
	return strconv.FormatUint(size/mebibyte, 10)
}
