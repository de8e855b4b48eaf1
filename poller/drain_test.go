package poller

import (
	"net/http"
	"testing"
	"time"
)

func TestConnectionCloseMeansADrainUnlessAProxyAddsIt(t *testing.T) {
	yes, no, unknown := Known(true), Known(false), Optional[bool]{}
	type answer struct {
		at         time.Duration
		closes     bool
		flag, want Optional[bool]
	}
	for name, answers := range map[string][]answer{
		"the header comes before the flag": {{0, false, no, no}, {15 * time.Second, true, no, yes}, {time.Minute, true, yes, yes}},
		"the node restarts":                {{0, false, no, no}, {15 * time.Second, true, no, yes}, {time.Minute, false, no, no}},
		"a release with no flag":           {{0, false, unknown, unknown}, {15 * time.Second, true, unknown, yes}},
		"a proxy from the start":           {{0, true, no, no}, {15 * time.Second, true, no, no}, {time.Minute, true, yes, yes}},
		"a proxy before an old release":    {{0, true, unknown, yes}, {3 * time.Minute, true, unknown, unknown}},
		"a proxy that came later":          {{0, false, no, no}, {time.Minute, true, no, yes}, {4 * time.Minute, true, no, no}},
		"a proxy that closes now and then": {{0, false, no, no}, {time.Minute, true, no, yes}, {2 * time.Minute, false, no, no}, {3 * time.Minute, true, no, no}},
		"a proxy that strips the header":   {{0, false, yes, yes}},
	} {
		var hint drainHint
		for _, a := range answers {
			var got Optional[bool]
			hint, got = hint.next(&http.Response{ProtoMajor: 1, ProtoMinor: 1, Close: a.closes}, a.flag, time.Unix(1e9, 0).Add(a.at))
			if got != a.want {
				t.Errorf("%s, at %s: draining is %v, want %v", name, a.at, got, a.want)
			}
		}
	}
}

func TestADrainThatEndsInARestartIsNotTakenForAProxy(t *testing.T) {
	answer := func(hint drainHint, publishes uint64, closes bool) (drainHint, Optional[bool]) {
		return hint.withPublishes(publishes).next(&http.Response{ProtoMajor: 1, ProtoMinor: 1, Close: closes}, Known(false), time.Unix(1e9, 0))
	}
	hint, _ := answer(drainHint{}, 90, false)
	hint, _ = answer(hint, 95, true)
	hint, _ = answer(hint, 2, false)
	if _, draining := answer(hint, 40, true); !draining.Is(true) {
		t.Errorf("the new process's drain gave %v", draining)
	}
}
