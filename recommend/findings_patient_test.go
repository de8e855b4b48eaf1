package recommend_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// patient is a simulated fleet that is watched for one finding. Nobody follows its advice.
type patient struct {
	*sim.Loop
	t          *testing.T
	code       recommend.Code
	kubernetes bool
}

// worded puts a finding's fix in words, for plain pods or for processes.
func worded(f recommend.Finding, kubernetes bool) recommend.Finding {
	var spec fleet.Spec
	if kubernetes {
		spec.Workload = &recommend.Workload{}
	}
	return approve.Advise(spec, poller.Snapshot{}, recommend.Recommendation{Findings: []recommend.Finding{f}}).Findings[0]
}

func examine(t *testing.T, code recommend.Code, fleet sim.Config) *patient {
	return &patient{&sim.Loop{Fleet: sim.New(fleet), Approval: sim.Never}, t, code, fleet.Kubernetes}
}

// soundFleet is a StatefulSet of nodes that each hold 500 cells of 3 MiB, half of their cap.
func soundFleet(nodes int) sim.Config {
	return sim.Config{
		Nodes: nodes, Kubernetes: true,
		Celld: sim.Celld{MaxResidentCells: 1000, Memory: 6 * sim.GiB},
		App:   sim.App{Demand: sim.Flat(500 * float64(nodes))},
	}
}

func (p *patient) among(findings []recommend.Finding) recommend.Finding {
	for _, f := range findings {
		if f.Code == p.code {
			return worded(f, p.kubernetes)
		}
	}
	return recommend.Finding{}
}

// raises runs the fleet until the finding has a severity, and checks that it says each of the phrases.
func (p *patient) raises(within time.Duration, severity recommend.Severity, phrases ...string) recommend.Finding {
	p.t.Helper()
	var f recommend.Finding
	for poll := range p.Run(within + 1) {
		if f = p.among(poll.Advice.Findings); f.Severity == severity {
			p.says(f, phrases...)
			return f
		}
	}
	p.t.Fatalf("want %s as %s within %s, got %+v", p.code, severity, within, f)
	return f
}

func (p *patient) says(f recommend.Finding, phrases ...string) {
	p.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.ToLower(f.Detail+"\n"+f.Remedy), strings.ToLower(phrase)) {
			p.t.Errorf("the finding does not say %q: %+v", phrase, f)
		}
	}
}

// stays checks that at every poll the finding has one of the severities, where "" is its absence.
func (p *patient) stays(d time.Duration, severities ...recommend.Severity) {
	p.t.Helper()
	for poll := range p.Run(d) {
		if f := p.among(poll.Advice.Findings); !slices.Contains(severities, f.Severity) {
			p.t.Fatalf("at %s: want %s to be %q, got %+v", poll.Time.Sub(sim.Epoch()), p.code, severities, f)
		}
	}
}

func (p *patient) staysClear(d time.Duration) {
	p.t.Helper()
	p.stays(d, "")
}

// clears checks that the finding ends in time, and stays away for an hour.
func (p *patient) clears(within time.Duration) {
	p.t.Helper()
	p.stays(within, "", recommend.Info, recommend.Warning, recommend.Critical)
	p.staysClear(time.Hour)
}

// once checks what a single poll shows now.
func (p *patient) once(severity recommend.Severity, phrases ...string) {
	p.t.Helper()
	obs := p.Fleet.Observe()
	if p.Amend != nil {
		p.Amend(&obs)
	}
	f := p.among(recommend.EvaluateOnce(p.Settings, obs, p.Fleet.Now()).Findings)
	if f.Severity != severity {
		p.t.Fatalf("from one poll: want %s to be %q, got %+v", p.code, severity, f)
	}
	p.says(f, phrases...)
}

// restartWith applies a remedy that changes celld's settings.
func (p *patient) restartWith(edit func(*sim.Celld)) {
	p.Fleet.ChangeCelld(edit)
	p.Fleet.Recreate()
}

// amendNodes edits what each poll finds of each node.
func (p *patient) amendNodes(edit func(*poller.Node)) {
	p.Amend = func(obs *recommend.Observation) {
		for i := range obs.Snapshot.Nodes {
			edit(&obs.Snapshot.Nodes[i])
		}
	}
}

func (p *patient) underAutoscaler(a recommend.Autoscaler) {
	p.Amend = func(obs *recommend.Observation) { obs.Workload.Autoscaler = a }
}

// figureIn returns the number that stands for <N> in a remedy.
func (p *patient) figureIn(f recommend.Finding, phrase string) uint64 {
	p.t.Helper()
	before, after, _ := strings.Cut(phrase, "<N>")
	match := regexp.MustCompile(before + `(\d+)` + after).FindStringSubmatch(f.Remedy)
	if match == nil {
		p.t.Fatalf("the remedy %q does not say %q", f.Remedy, phrase)
	}
	n, _ := strconv.ParseUint(match[1], 10, 64)
	return n
}
