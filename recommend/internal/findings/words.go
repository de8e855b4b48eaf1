package findings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

const mebibyte = 1 << 20

// headroomShare of each of its two lines is where celld clears a latch, and reports headroom.
const headroomShare = 0.8

// namesOf lists the first few nodes.
func namesOf(nodes []suspect) string {
	const most = 3
	var names []string
	for _, node := range nodes[:min(len(nodes), most)] {
		names = append(names, node.Name)
	}
	list := strings.Join(names, ", ")
	if len(nodes) > most {
		list += " and " + words.Number(len(nodes)-most) + " more"
	}
	return list
}

// theseNodesAre begins a sentence such as "a is", or "2 of 5 nodes (a, b) are".
func (f *fleet) theseNodesAre(nodes []suspect) string {
	if len(nodes) == 1 {
		return nodes[0].Name + " is"
	}
	return words.Number(len(nodes)) + " of " + words.Nodes(len(f.Nodes)) + " (" + namesOf(nodes) + ") are"
}

// among names a node in a sentence that [fleet.theseNodesAre] began.
func (s suspect) among(nodes []suspect) string { return words.Agreeing(len(nodes), "it", s.Name) }

// worstOf returns the first node that is highest by a measure.
func worstOf[N cmp.Ordered](nodes []suspect, by func(suspect) N) suspect {
	return slices.MaxFunc(nodes, func(a, b suspect) int { return cmp.Compare(by(a), by(b)) })
}

// toTakeEffect ends a remedy that changes how celld is run.
func (f *fleet) toTakeEffect() string {
	if w := f.Workload; w != nil && w.LimitsFixed {
		return "; this fleet's settings are fixed, so that means recreating it"
	}
	return "; that takes a restart"
}

// roundedUp returns an amount of memory as a figure to type: MiB, in steps of 64.
func roundedUp(bytes float64) uint64 { return (uint64(bytes/mebibyte)/64 + 1) * 64 }

// someNodesAre begins a sentence such as "2 of 5 nodes are".
func (f *fleet) someNodesAre(n int) string {
	return words.Number(n) + " of " + words.Nodes(len(f.Nodes)) + words.Agreeing(n, " is", " are")
}
