package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/internal/report/chart"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
)

// Replay is a comparison of policies, with a chart of each. Give it every minute, and then the Comparison.
type Replay struct {
	*replay.Comparison
	chosen replay.Policy
	zone   *time.Location
	plots  map[replay.Policy]replayPlot
	// timeline gets a CSV row for each minute of the chosen policy, from which its scores can be worked out again.
	timeline io.Writer
}

type replayPlot struct {
	chart                        *chart.Chart
	demand, capacity, overloaded *chart.Series
}

// NewReplay leads with the strategy in the options. It leaves the errors of timeline, such as a [bufio.Writer], to its caller.
func NewReplay(d *replay.Demand, o *replay.Options, timeline io.Writer) *Replay {
	r := &Replay{chosen: replay.Policy(o.Settings.Strategy), zone: o.Calendar.Location(), plots: map[replay.Policy]replayPlot{}, timeline: timeline}
	for _, policy := range replay.Policies() {
		c := chart.New("Cells, under "+policyName(policy), d.Start().In(r.zone), d.End(), time.Minute)
		r.plots[policy] = replayPlot{c, c.Add("demand", chart.Area, chart.Blue), c.Add("capacity in service", chart.Steps, chart.Orange), c.Add("overloaded", chart.Band, chart.Red)}
	}
	fmt.Fprintln(timeline, "timestamp,demand,recommended,approved,replicas")
	return r
}

// Observe takes in a minute. Different policies may call it at the same time.
func (r *Replay) Observe(policy replay.Policy, m replay.Minute) {
	plot, until := r.plots[policy], m.Time.Add(time.Minute)
	plot.demand.Set(m.Time, until, float64(m.Demand))
	plot.capacity.Set(m.Time, until, float64(m.Capacity))
	if m.Demand > m.Capacity {
		plot.overloaded.Set(m.Time, until, 1)
	}
	if policy == r.chosen {
		fmt.Fprintf(r.timeline, "%s,%d,%d,%d,%d\n", m.Time.Format(time.RFC3339), m.Demand, m.Recommended, m.Approved, m.Replicas)
	}
}

func policyName(policy replay.Policy) string {
	return cmp.Or(map[replay.Policy]string{
		replay.KEDA: "KEDA at once", replay.KEDALate: "KEDA approved late", replay.Fixed: "the best fixed size", replay.Foresight: "perfect foresight",
	}[policy], string(policy))
}

// Document lays the comparison out for people.
func (r *Replay) Document() *document.Document {
	table := document.Table{Columns: []string{"Policy", "Overloaded min/week", "Mean nodes", "Against KEDA", "Asks/week"}, Figures: 4}
	others := slices.DeleteFunc(replay.Policies(), func(p replay.Policy) bool { return p == r.chosen })
	var charts []document.Block
	for _, policy := range slices.Insert(others, 0, r.chosen) {
		s := r.score(policy)
		table.Add(policyName(policy), fmt.Sprintf("%.1f", s.OverloadedMinutes), fmt.Sprintf("%.1f", s.MeanNodes),
			fmt.Sprintf("%.2f", s.MeanNodes/r.score(replay.KEDA).MeanNodes), fmt.Sprintf("%.1f", s.Asks))
		charts = append(charts, document.Figure{Chart: r.plots[policy].chart})
	}
	notes := fmt.Sprintf("The four strategies and KEDA approved late wait %s for each approval. The best fixed size is the smallest that is "+
		"overloaded no more than planned. Perfect foresight knows the demand, and changes size %d times a week at most.",
		inMinutes(r.ApprovalDelay), replay.ForesightChanges)
	if r.LongestGap > time.Hour.Minutes() {
		notes += fmt.Sprintf(" The demand has gaps of up to %s, which were filled with straight lines.", inMinutes(r.LongestGap))
	}
	const layout = "2 Jan 2006 15:04"
	scope := fmt.Sprintf("Scored from %s to %s %s, after %s of warm-up. Demand peaks at %s, and a node holds %s.",
		r.ScoredFrom.In(r.zone).Format(layout), r.To.In(r.zone).Format(layout), r.zone, words.Duration(r.ScoredFrom.Sub(r.From)),
		words.Counted(r.PeakDemand, "cell"), words.Number(r.CellCap))
	blocks := []document.Block{table, document.Quiet.Say(scope), document.Quiet.Say(notes)}
	return &document.Document{Title: "Replay", Lead: r.answer(), Sections: []document.Section{{Blocks: append(blocks, charts...)}}}
}

func (r *Replay) score(policy replay.Policy) replay.Score {
	return r.Scores[slices.IndexFunc(r.Scores, func(s replay.Score) bool { return s.Policy == policy })]
}

// answer says how the chosen strategy did.
func (r *Replay) answer() string {
	s := r.score(r.chosen)
	overloaded := "would never have been overloaded"
	if s.OverloadedMinutes > 0 {
		overloaded = fmt.Sprintf("would have been overloaded for %.1f minutes a week", s.OverloadedMinutes)
	}
	return fmt.Sprintf("With the %s strategy, the fleet %s. It would have run %.1f nodes on average, against %.1f under KEDA, with %.1f asks a week.",
		r.chosen, overloaded, s.MeanNodes, r.score(replay.KEDA).MeanNodes, s.Asks)
}
