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
	// Options each mend the fault, and the best is first.
	Options []Option
	// Otherwise says what is left to do when the owner allows none of the options.
	Otherwise string
}

// Option is changes that are made together.
type Option []Change

// For puts a remedy in words for one owner. A command, if there is one, ends
// the text. Possible is false when the owner allows none of the options.
func (r Remedy) For(owner *Owner) (text string, possible bool) {
	sentences := []string{r.Advice}
	var ways []Way
	for i, option := range r.Options {
		if way, ok := How(owner, option...); ok {
			ways = append(ways, way)
		} else if i == 0 {
			sentences = append(sentences, way.Obstacle)
		}
	}
	if len(ways) == 0 {
		return join(append(sentences, r.Otherwise)), len(r.Options) == 0
	}
	best, run := ways[0], "Run: "
	sentences = append(sentences, capitalized(best.Action)+".")
	for _, other := range ways[1:] {
		sentences, run = append(sentences, "Or "+other.Action+"."), "For the first, run: "
	}
	sentences = append(sentences, best.Restart, best.Lasting)
	if best.Command != "" {
		sentences = append(sentences, run+best.Command)
	}
	return join(sentences), true
}

// Split parts a remedy's words from the command that ends it, if one does.
func Split(text string) (words, command string) {
	if i := strings.LastIndex(text, ": kubectl "); i >= 0 && !strings.HasSuffix(text, ".") {
		return text[:i+1], text[i+2:]
	}
	return text, ""
}

func join(sentences []string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

// capitalized is for this package's own words, which are ASCII.
func capitalized(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] }
