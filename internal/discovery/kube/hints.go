package kube

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/celld-exporter/celld-exporter/poller"
)

// The annotations that steer discovery.
const (
	discoverAnnotation  = "celld-exporter/discover"
	portAnnotation      = "celld-exporter/port"
	containerAnnotation = "celld-exporter/container"
)

// hints are our annotations on a pod, a workload or an operator's resource.
type hints struct {
	discover poller.Optional[bool]
	// port is a number, or the name of a container port.
	port string
}

func hintsOf(annotations map[string]string) hints {
	h := hints{port: strings.TrimSpace(annotations[portAnnotation])}
	if discover, err := strconv.ParseBool(strings.TrimSpace(annotations[discoverAnnotation])); err == nil {
		h.discover = poller.Known(discover)
	}
	return h
}

func (h hints) or(fallback hints) hints {
	return hints{h.discover.Else(fallback.discover), cmp.Or(h.port, fallback.port)}
}
