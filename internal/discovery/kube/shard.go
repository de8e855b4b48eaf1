package kube

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Shard is one of Total shares of the fleets, counted from 0.
type Shard struct{ Index, Total int }

// ShardOfPod returns the shard of a StatefulSet's pod. Ordinals past the last
// shard start again at the first, as its standbys.
func ShardOfPod(name string, total int) (Shard, error) {
	dash := strings.LastIndexByte(name, '-')
	ordinal, err := strconv.ParseUint(name[dash+1:], 10, 31)
	if dash < 0 || err != nil {
		return Shard{}, fmt.Errorf("the host name %q does not end in a StatefulSet's ordinal, so give --shard", name)
	}
	return Shard{int(ordinal) % total, total}, nil
}

// Owns reports whether a fleet belongs to the shard. The hash must never
// change: each shard's history stays on its own volume.
func (s Shard) Owns(id fleet.ID) bool {
	sum := sha256.Sum256([]byte(id.Namespace + "\x00" + id.Name))
	return binary.BigEndian.Uint64(sum[:])%uint64(s.Total) == uint64(s.Index)
}
