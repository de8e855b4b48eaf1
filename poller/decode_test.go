package poller

import (
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

func TestAnOddOptionalFieldCostsThatFieldAlone(t *testing.T) {
	want := &State{Occupied: 7, Evicting: Known[uint64](2), WebSockets: Known[uint64](3)}
	for _, odd := range []string{`-1`, `1.5`, `1e400`, `18446744073709551616`, `[1]`, `{"a":{"b":"c"}}`} {
		body := strings.ReplaceAll(`{"restoring":@,"shedding":@,"ownership":@,"phases":{"resident":@},"deployment":@,"occupied":7,`+
			`"node_load":{"draining":@,"open_fds":@,"host_websockets":3},"evicting":2}`, "@", odd)
		got, failure := decode(strings.NewReader(body))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("with %s: failure %v (-want +got):\n%s", odd, failure, diff)
		}
	}
}

func TestBodiesThatFailAPoll(t *testing.T) {
	for _, tc := range []struct {
		body string
		want Cause
	}{
		{``, CauseNotCelld},
		{`<html>Room:secret</html>`, CauseNotCelld},
		{`[{"occupied":1}]`, CauseNotCelld},
		{`{"residents":["Room:secret"]}`, CauseNotCelld},
		{`{"node_load":{"occupied":1}}`, CauseNotCelld},
		{`{"error":"actor_stopped"}`, CauseStopped},
		{`{"occupied":1,"error":"lost Room:secret"}`, CauseStopped},
		{`{"occupied":-1}`, CauseMalformed},
		{`{"occupied":null}`, CauseMalformed},
		{`{"occupied":"12"}`, CauseMalformed},
		{`{"occupied":1.5}`, CauseMalformed},
		{`{"occupied":NaN}`, CauseMalformed},
		{`{"occupied":18446744073709551616}`, CauseMalformed},
		{`{"occupied":1}{"occupied":2}`, CauseMalformed},
		{`{"occupied":1,"residents":["Room:secret",]}`, CauseMalformed},
		{`{"occupied":1,"residents":["Room:secret" "Room:b"]}`, CauseMalformed},
		{`{"occupied":1,"deployment":{"cells":{"Room:secret":01}}}`, CauseMalformed},
		{"{\"occupied\":1,\"residents\":[\"Room:secret\x00\"]}", CauseMalformed},
	} {
		_, failure := decode(strings.NewReader(tc.body))
		if failure == nil || failure.Cause != tc.want || strings.Contains(failure.Detail, "secret") {
			t.Errorf("%s: got %v; want %s, and no cell name", tc.body, failure, tc.want)
		}
	}
}

func TestABodyCutAnywhereIsTruncated(t *testing.T) {
	body, err := os.ReadFile("testdata/v0.6.0-draining.json")
	if err != nil {
		t.Fatal(err)
	}
	for end := 1; end < len(body); end++ {
		if _, failure := decode(strings.NewReader(string(body[:end]))); failure == nil || failure.Cause != CauseTruncated {
			t.Fatalf("cut after %q: got %v", body[max(end-20, 0):end], failure)
		}
	}
}

func TestNoCellNameIsKept(t *testing.T) {
	got, _ := decode(strings.NewReader(`{"occupied":1,"ownership":"Room:a","shedding":"Room:a","phases":{"Room:a":1,"resident":1}}`))
	want := &State{Occupied: 1, Ownership: "other", Shedding: Known(true), SheddingReason: "other", Phases: []Phase{{"resident", 1}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPhasesAreBoundedAndDistinct(t *testing.T) {
	body := `{"occupied":1,"phases":{"p0":9`
	for i := range 1000 {
		body += fmt.Sprintf(`,"p%d":1`, i)
	}
	got, failure := decode(strings.NewReader(body + "}}"))
	if failure != nil || len(got.Phases) != 64 || got.Phases[1].Name != "p1" {
		t.Errorf("got %v, %v; want p0 to p63", got, failure)
	}
}

// endless repeats text for ever, and counts the bytes that were taken.
type endless struct {
	text  string
	taken int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.taken%len(e.text):])
	e.taken += n
	return n, nil
}

// allocated returns the bytes that run allocates. It is the least of a few
// runs, as other goroutines allocate too, and a pool may have been emptied.
func allocated(run func()) uint64 {
	least := uint64(math.MaxUint64)
	for range 3 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		run()
		runtime.ReadMemStats(&after)
		if least = min(least, after.TotalAlloc-before.TotalAlloc); least < 256<<10 {
			break
		}
	}
	return least
}

// Time is capped as the bytes read, which unlike seconds do not depend on the machine.
func TestABodyPastALimitIsRefusedInBoundedMemoryAndTime(t *testing.T) {
	for _, tc := range []struct {
		name, start, repeat string
		want                Cause
		mostRead            int
	}{
		{"an endless list", `{"occupied":1,"residents":[`, `"Room:` + strings.Repeat("a", 250) + `",`, CauseTooLarge, 129 << 20},
		{"an endless key", `{"`, "k", CauseTooLarge, 2 << 20},
		{"an endless word", `{"shedding":"`, "w", CauseTooLarge, 2 << 20},
		{"an endless number", `{"occupied":`, "9", CauseTooLarge, 2 << 20},
		{"endless phases", `{"phases":{`, `"resident":1,`, CauseTooLarge, 8 << 20},
		{"endless space", `{"occupied":1}`, " ", CauseTooLarge, 2 << 20},
		{"endless nesting of lists", `{"x":`, "[", CauseTooLarge, 1 << 20},
		{"endless nesting of objects", `{"x":`, `{"x":`, CauseTooLarge, 1 << 20},
	} {
		t.Run(tc.name, func(t *testing.T) {
			text := strings.Repeat(tc.repeat, 256)
			bytes := allocated(func() {
				rest := &endless{text: text}
				_, failure := decode(io.MultiReader(strings.NewReader(tc.start), rest))
				if failure == nil || failure.Cause != tc.want || rest.taken > tc.mostRead {
					t.Fatalf("got %v after %d bytes; want %s within %d", failure, rest.taken, tc.want, tc.mostRead)
				}
			})
			if bytes > 8<<20 {
				t.Errorf("allocated %d bytes", bytes)
			}
		})
	}
}

func TestNestingUpToTheLimitWorks(t *testing.T) {
	nested := func(depth int) io.Reader {
		return strings.NewReader(`{"occupied":1,"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}")
	}
	if _, failure := decode(nested(maxDepth)); failure != nil {
		t.Errorf("at the limit: %v", failure)
	}
	if _, failure := decode(nested(maxDepth + 1)); failure == nil || !strings.Contains(failure.Detail, "nests deeper") {
		t.Errorf("past the limit: %v", failure)
	}
}

func TestMemoryIsFlatInTheCells(t *testing.T) {
	body := fakenode.Body(100_000)
	bytes := allocated(func() {
		if state, failure := decode(strings.NewReader(body)); failure != nil || state.Occupied != 100_000 {
			t.Fatalf("got %v, %v", state, failure)
		}
	})
	if bytes > 256<<10 {
		t.Errorf("a body of %d bytes took %d of memory", len(body), bytes)
	}
}
