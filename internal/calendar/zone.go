package calendar

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agnivade/levenshtein"
)

// Zone is a time zone that is stored by its name. The zero Zone is unset.
type Zone struct{ location *time.Location }

// ZoneOf returns a location as a Zone. It is unset for nil.
func ZoneOf(location *time.Location) Zone { return Zone{location} }

// LoadZone returns the zone that has an IANA name.
func LoadZone(name string) (Zone, error) {
	location, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return Zone{}, &UnknownZoneError{Name: name}
	}
	return Zone{location}, nil
}

// Location returns the zone, or nil if it is unset.
func (z Zone) Location() *time.Location { return z.location }

func (z Zone) String() string {
	if z.location == nil {
		return ""
	}
	return z.location.String()
}

// Equal reports whether two zones have the same name.
func (z Zone) Equal(other Zone) bool { return z.String() == other.String() }

// MarshalText gives the zone's name.
func (z Zone) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

// UnmarshalText reads the zone's name.
func (z *Zone) UnmarshalText(name []byte) (err error) {
	*z, err = LoadZone(string(name))
	return err
}

// UnknownZoneError is the refusal of a name that is no time zone.
type UnknownZoneError struct {
	Name string
	// Suggestions are the zones that were most likely meant. There may be none.
	Suggestions []string
}

func (e *UnknownZoneError) Error() string {
	if len(e.Suggestions) > 0 {
		return fmt.Sprintf("%.60q is not a time zone; did you mean %s?", e.Name, strings.Join(e.Suggestions, " or "))
	}
	return fmt.Sprintf("%.60q is not a time zone; give one such as UTC or Europe/Paris", e.Name)
}

// ParseZone returns the zone that a name stands for, whatever its case, and with
// spaces for underscores. Its error is an [*UnknownZoneError].
func ParseZone(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	if i := slices.IndexFunc(names(), func(known string) bool { return fold(known) == fold(name) }); i >= 0 {
		name = names()[i]
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, &UnknownZoneError{name, suggest(name)}
	}
	return location, nil
}

// cities returns the zones that are named for a place, such as Europe/Paris.
func cities() []string {
	// Etc/GMT+2 is two hours behind UTC, which is the opposite of what most people mean by it.
	return slices.DeleteFunc(slices.Clone(names()), func(name string) bool {
		return !strings.Contains(name, "/") || strings.HasPrefix(name, "Etc/")
	})
}

// suggest returns the zones whose name or city is nearest to a name, if any is near.
func suggest(name string) (nearest []string) {
	const mostSuggestions, longestName = 3, 64
	if name = fold(name); len(name) > longestName {
		return nil
	}
	least := len(name) / 5
	for _, zone := range cities() {
		edits := levenshtein.ComputeDistance(name, fold(zone))
		city := path.Base(name)
		if cityEdits := levenshtein.ComputeDistance(city, path.Base(fold(zone))); cityEdits <= len(city)/5 {
			edits = min(edits, cityEdits)
		}
		if edits < least {
			least, nearest = edits, nil
		}
		if edits == least && len(nearest) < mostSuggestions {
			nearest = append(nearest, zone)
		}
	}
	return nearest
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "_")) }

// names lists the system's zones, since Go can load a zone but cannot list
// them. Where the system has none, only exact names are understood.
var names = sync.OnceValue(func() []string {
	found := []string{"UTC"}
	_ = fs.WalkDir(os.DirFS("/usr/share/zoneinfo"), ".", func(name string, entry fs.DirEntry, err error) error {
		// The other files and folders there, such as zone.tab and posix/, start in lower case.
		isZone := err == nil && 'A' <= name[0] && name[0] <= 'Z'
		switch {
		case isZone && !entry.IsDir():
			found = append(found, name)
		case !isZone && name != "." && entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	return found
})
