// Package remedy says how each kind of owner changes a setting of celld's
// nodes, or that it cannot. A finding or a step says only what must change.
// Like the policy, which uses it, it is pure, and imports nothing of this module.
package remedy

import (
	"slices"
	"strings"
)

// Remedy is what must change to mend a fault.
type Remedy struct {
	// Advice is whole sentences that hold under any owner. They come first.
	Advice string
	// Command, where there are no options, carries out the advice. It starts with kubectl.
	Command string
	// If is a clause that the options depend on, as in "if CPU allows".
	If string
	// Options each mend the fault, and the best is first. The first two that the owner allows are given.
	Options []Option
	// Otherwise says what is left to do when the owner allows none of the options.
	Otherwise string
}

// Option is changes that are made together.
type Option []Change

// commandLead comes before the command that ends a remedy.
const commandLead = "Command: "

// For puts a remedy in words for one owner. A command, if there is one, ends
// the text. Possible is false when the owner allows none of the options.
func (r Remedy) For(owner *Owner) (text string, possible bool) {
	sentences, command := []string{r.Advice}, r.Command
	var ways []Way
	for i, option := range r.Options {
		if way, ok := How(owner, option...); ok {
			ways = append(ways, way)
		} else if i == 0 {
			sentences = append(sentences, way.Obstacle)
		}
	}
	if len(ways) == 0 {
		sentences = append(sentences, r.Otherwise)
	} else {
		best := ways[0]
		sentences = append(sentences, capitalized(strings.TrimPrefix(r.If+", "+best.Action, ", "))+".")
		if len(ways) > 1 {
			sentences = append(sentences, "Or "+ways[1].Action+".")
		}
		sentences, command = append(sentences, best.Restart, best.Lasting), best.Command
	}
	if command != "" {
		sentences = append(sentences, commandLead+command)
	}
	return join(sentences), len(ways) > 0 || len(r.Options) == 0
}

// Split parts a remedy's words from the command that ends it, if one does.
func Split(text string) (words, command string) {
	if words, command, found := strings.Cut(text, " "+commandLead+"kubectl "); found {
		return words, "kubectl " + command
	}
	return text, ""
}

func join(sentences []string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

// capitalized is for this package's own words, which are ASCII.
func capitalized(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] }
