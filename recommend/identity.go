package recommend

import (
	"fmt"
	"hash/fnv"
	"time"
)

// identity names advice for as long as it points one way.
type identity struct {
	id    string
	since time.Time
}

func (e *evaluation) identify(known identity, action Action) identity {
	if known.id != "" {
		return known
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%q %q %s %d", e.settings.Namespace, e.settings.Fleet, action, e.now.UnixNano())
	return identity{fmt.Sprintf("%016x", hash.Sum64()), e.now}
}
