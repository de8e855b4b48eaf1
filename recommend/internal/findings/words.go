package findings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

const mebibyte = 1 << 20

// namesOf lists the first few nodes.
func namesOf(nodes []suspect) string {
	const most = 3
	list := strings.Join(names(nodes[:min(len(nodes), most)]), ", ")
	if len(nodes) > most {
		list += " and " + words.Number(len(nodes)-most) + " more"
	}
	return list
}

func names(nodes []suspect) []string {
	all := make([]string, len(nodes))
	for i, node := range nodes {
		all[i] = node.Name
	}
	return all
}

// theseNodesAre begins a clause such as "node a is", "all 5 nodes are" or "2 of 5 nodes (a, b) are".
func (f *fleet) theseNodesAre(nodes []suspect) string {
	switch len(nodes) {
	case 1:
		return "node " + nodes[0].Name + " is"
	case len(f.Nodes):
		return words.SomeNodes(len(nodes), len(f.Nodes)) + " are"
	}
	return words.SomeNodes(len(nodes), len(f.Nodes)) + " (" + namesOf(nodes) + ") are"
}

// among names a node in a clause that follows one from [fleet.theseNodesAre].
func (s suspect) among(nodes []suspect) string {
	return words.Agreeing(len(nodes), "it", "node "+s.Name)
}

// worstOf returns the first node that is highest by a measure.
func worstOf[N cmp.Ordered](nodes []suspect, by func(suspect) N) suspect {
	return slices.MaxFunc(nodes, func(a, b suspect) int { return cmp.Compare(by(a), by(b)) })
}

// roundedUp returns an amount of memory as a figure to type: MiB, in steps of 64.
func roundedUp(bytes float64) uint64 { return (uint64(bytes/mebibyte) + 63) / 64 * 64 }
