package kube

import (
	"log/slog"
	"strings"
	"testing"
)

func TestAnOutageIsLoggedOnceHoweverItsWatchesComeAndGo(t *testing.T) {
	var text strings.Builder
	log := healthLog{logger: slog.New(slog.NewTextHandler(&text, nil))}
	up, down, relisting := health{state: live}, health{state: failing, problem: "refused"}, health{state: failing}
	for _, step := range []struct {
		pods, nodes health
		want        string
	}{
		{up, relisting, ""}, {down, up, "watch is down"}, {down, down, ""}, {up, down, ""}, {up, relisting, ""}, {up, up, "are back"}, {up, up, ""},
	} {
		text.Reset()
		log.update([]status{{"pods", "", step.pods}, {"nodes", "", step.nodes}})
		if got := text.String(); !strings.Contains(got, step.want) || (got == "") != (step.want == "") {
			t.Errorf("at %+v, the log has %q", step, got)
		}
	}
}
