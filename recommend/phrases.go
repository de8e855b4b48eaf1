package recommend

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// tense lets one description serve for what is so now, and for what was so when advice opened.
type tense bool

const (
	present tense = false
	past    tense = true
)

func (t tense) pick(now, then string) string {
	if t == past {
		return then
	}
	return now
}

// are returns the verb "to be" for a count.
func (t tense) are(n int) string {
	return t.pick(words.Agreeing(n, "is", "are"), words.Agreeing(n, "was", "were"))
}

// about writes a time that has passed or is left, to the minute once it is that long.
func about(d time.Duration) string {
	if d >= time.Minute {
		d = d.Round(time.Minute)
	}
	return words.Duration(max(d, time.Second))
}

// someNodesAre begins a clause such as "2 of 5 nodes are".
func (f *facts) someNodesAre(n int, t tense) string {
	return words.SomeNodes(n, f.load.Nodes) + " " + t.are(n)
}

// hostsOf is how many nodes carry cells in a fleet of some size.
func (f *facts) hostsOf(size int) int { return max(size-f.Capacity.Routers-f.Capacity.Dead, 1) }

// describeHosts names the nodes that the load is divided among.
func (f *facts) describeHosts() string {
	hosts := words.Nodes(f.hostsOf(f.current - f.unseen()))
	if silent := f.Capacity.Dead + f.unseen(); silent > 0 {
		return fmt.Sprintf("%s (not counting %d that cannot be seen)", hosts, silent)
	}
	if standIns := f.roll.Missed + f.roll.Unheard; standIns > 0 {
		return fmt.Sprintf("%s (counting the last load of %d that did not answer)", hosts, standIns)
	}
	return hosts
}

func againstTarget(fill float64, target Percent, t tense) string {
	// The slack keeps exactly 70% from being a hair above 70%.
	over := fill*float64(whole) - float64(target) - 1e-9
	where := side(over > 0)
	if over > 0 && over < 0.5 { // The two figures print alike.
		where = "just " + where
	}
	return fmt.Sprintf("which %s %s the %d%% target", t.are(1), where, target)
}

func side(above bool) string {
	if above {
		return "above"
	}
	return "within"
}
