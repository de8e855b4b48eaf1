package approve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// wordFindings returns the findings with each fix in words for the fleet's owner, most severe first.
func wordFindings(spec *fleet.Spec, findings []recommend.Finding) []recommend.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		f := &findings[i]
		remedy, possible := remedyFor(spec, f.Fix)
		f.Remedy, f.Command = remedy.Text, remedy.Command
		if !possible && f.Severity == recommend.Warning { // Nobody could clear the warning.
			f.Severity = recommend.Info
		}
	}
	severities := []recommend.Severity{recommend.Critical, recommend.Warning, recommend.Info}
	slices.SortStableFunc(findings, func(a, b recommend.Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	return findings
}

// remedyFor gives the first two options that the owner allows. Possible is false when it allows none.
func remedyFor(spec *fleet.Spec, fix recommend.Fix) (remedy fleet.Step, possible bool) {
	pods := podsOf(spec)
	sentences, command := []string{fix.Advice}, taskCommand(spec, fix.Task)
	if IsOperator(pods) {
		sentences[0] = cmp.Or(fix.UnderOperator, fix.Advice)
	}
	var ways []Way
	var condition string
	for i, option := range fix.Options {
		way, ok := How(pods, option.Changes...)
		if ok && len(ways) == 0 {
			condition = option.If
		}
		if ok {
			ways = append(ways, way)
		} else if i == 0 {
			sentences = append(sentences, way.Obstacle)
		}
	}
	if len(ways) == 0 {
		sentences = append(sentences, fix.Otherwise)
	} else {
		best := ways[0]
		sentences = append(sentences, strings.TrimPrefix(condition+", "+best.Action, ", "))
		if len(ways) > 1 {
			sentences = append(sentences, "or "+ways[1].Action)
		}
		sentences, command = append(sentences, best.Restart, best.Lasting), best.Command
	}
	return step(words.Sentences(sentences...), command)[0], len(ways) > 0 || len(fix.Options) == 0
}

// podsOf is nil outside Kubernetes.
func podsOf(spec *fleet.Spec) *fleet.Pods {
	if spec.Workload == nil {
		return nil
	}
	return cmp.Or(spec.Owner.Pods, &fleet.Pods{})
}

// taskCommand is empty where no command can be given.
func taskCommand(spec *fleet.Spec, task recommend.Task) string {
	pods := podsOf(spec)
	if pods == nil || pods.Namespace == "" {
		return ""
	}
	switch autoscaler := spec.Workload.Autoscaler; {
	case task == recommend.ReadOwnerStatus && pods.Resource != "":
		return Kubectl(pods.Namespace, "describe", pods.Resource)
	case task == recommend.ResumeAutoscaler && len(autoscaler.PausedBy) > 0:
		args := []string{"annotate", autoscaler.Name}
		for _, annotation := range autoscaler.PausedBy {
			args = append(args, annotation+"-")
		}
		return Kubectl(pods.Namespace, args...)
	case task == recommend.StopAutoscaling && strings.HasPrefix(pods.Resource, "workerapps."):
		return mergePatch(pods, "spec", fmt.Sprintf(`{"replicas":%d,"autoscaling":{"enabled":false}}`, spec.Workload.Desired))
	}
	return ""
}
