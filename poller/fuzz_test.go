package poller

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// FuzzDecode holds the decoder to encoding/json, however the body is split into reads.
func FuzzDecode(f *testing.F) {
	files, err := filepath.Glob("testdata/*.*")
	if err != nil || len(files) == 0 {
		f.Fatalf("no bodies in testdata: %v", err)
	}
	for i, file := range files {
		if body, _ := os.ReadFile(file); len(body) < 4<<10 {
			f.Add(body, uint8(i))
		}
	}
	for i, body := range []string{
		`{"occupied":1,"x":[-0.5e+7,true,false,null,"\u00e9\n\"",{"a":[]}],"shedding":"\u0063pu"} `,
		`{"\u006fccupied":18446744073709551615,"phases":{"a":1,"B":2,"c":-1},"error":null}`,
		"{\n\t\"occupied\" : 0 ,\r\n\"node_load\" : { \"draining\" : true , \"owned_cells\" : null } }",
	} {
		f.Add([]byte(body), uint8(i))
	}
	f.Add([]byte(`{"occupied":1,"a":[@,@,@,@,"\"",@,@,@],"phases":{@:20,@:20,@:20,@:20,"b":5},"c":{@:@,@:@,@:0}}`), uint8(200))
	f.Fuzz(func(t *testing.T, body []byte, size uint8) {
		// The fuzzer would seldom make runs of long names by itself.
		agreesWithReference(t, bytes.ReplaceAll(body, []byte("@"), []byte(cellName)), int(size)+1)
	})
}

const cellName = `"Room:0123456789abcdef0123456789abcdef0123"`

// TestThinningHidesNoFault changes each byte of a body's lists in turn.
func TestThinningHidesNoFault(t *testing.T) {
	body := []byte(strings.ReplaceAll(`{"a":[@,@,@,@,@],"b":{@:10,@:10,@:10,@:10,@:1},"c":{"d":@,@:@,@:1},"occupied":1}`, "@", cellName))
	if thinned := new(thinner).thin(bytes.Clone(body)); thinned != len(body)-4*len(cellName)-len(",,:10,:10,") {
		t.Fatalf("%d bytes were thinned to %d; want two entries less in each list", len(body), thinned)
	}
	misquoted := `R"` + cellName[2:]
	agreesWithReference(t, []byte(strings.ReplaceAll(`{"occupied":1,"a":[@,@,`+misquoted+`,@,@]}`, "@", cellName)), 1)
	for at := range body {
		for _, with := range []string{"", `"`, `\`, ",", ":", "0", " ", "\x1f", "\xdc", "]", "}", `","`, `":1,"`} {
			agreesWithReference(t, slices.Concat(body[:at], []byte(with), body[at+1:]), at+1)
		}
	}
}

func agreesWithReference(t *testing.T, body []byte, readSize int) {
	want, decidable := reference(body)
	for _, reader := range []io.Reader{bytes.NewReader(body), &smallReads{bytes.NewReader(body), readSize}} {
		got, failure := decode(reader)
		if (got == nil) == (failure == nil) {
			t.Fatalf("got state %v and failure %v; want exactly one", got, failure)
		}
		if decidable && !reflect.DeepEqual(want, got) {
			t.Fatalf("%q read by %T, with failure %v (-encoding/json +decode):\n%s", body, reader, failure, cmp.Diff(want, got))
		}
	}
}

type smallReads struct {
	io.Reader
	size int
}

func (r *smallReads) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), r.size)]) }

// reference decodes with encoding/json, and gives nil for a failed poll. JSON
// does not say what a repeated key means, so a body with one is not decidable.
func reference(body []byte) (state *State, decidable bool) {
	if !json.Valid(body) || nesting(body) > maxDepth {
		return nil, true
	}
	top := readObject(body)
	load, deployment, phases := readObject(top.values["node_load"]), readObject(top.values["deployment"]), readObject(top.values["phases"])
	if top.repeats || load.repeats || deployment.repeats || phases.repeats {
		return nil, false
	}
	occupied, ok := top.count("occupied").Get()
	if said, failed := top.values["error"]; !ok || failed && string(said) != "null" {
		return nil, true
	}
	s := &State{
		Occupied: occupied, Ownership: top.word("ownership"), SheddingReason: top.word("shedding"),
		Headroom: load.flag("memory_headroom"), Draining: load.flag("draining"), RebalancePaused: load.flag("rebalance_paused"),
		Restoring: top.count("restoring"), Activating: top.count("activating"), ActivationWaiting: top.count("activation_waiting"),
		CapacityWaiting: top.count("capacity_waiting"), Evicting: top.count("evicting"), Quiescing: top.count("quiescing"),
		Releasing: top.count("releasing"), Adopting: top.count("adopting"), Swapping: deployment.count("swapping"),
		WebSockets: load.count("host_websockets"), RSSBytes: top.count("rss_bytes"), InUseBytes: top.count("in_use_bytes"),
		CgroupWorkingSetBytes: top.count("cgroup_working_set_bytes"), CgroupCurrentBytes: top.count("cgroup_current_bytes"),
		CPUPercentX100: load.count("cpu_percent_x100"), FDLimit: load.count("fd_limit"), Evictions: load.count("shed_cells"),
		Publishes: top.count("publishes"), Stops: top.count("stops"), HandedOff: top.count("handed_off"),
		HandoffFailed: top.count("handoff_failed"), Rebalanced: top.count("rebalanced"), RebalanceFailed: top.count("rebalance_failed"),
		RemoteRouteRefreshes: top.count("remote_route_refreshes"),
	}
	if s.SheddingReason != "" || string(top.values["shedding"]) == "null" {
		s.Shedding = Known(s.SheddingReason != "")
	}
	if string(load.values["owned_cells"]) != "null" {
		s.OwnedCells = top.count("owned_cells")
	}
	if !load.count("open_fds").Is(0) {
		s.OpenFDs = load.count("open_fds")
	}
	for _, name := range phases.keys {
		if cells, ok := phases.count(name).Get(); ok && identifier.MatchString(name) && len(s.Phases) < maxPhases {
			s.Phases = append(s.Phases, Phase{name, cells})
		}
	}
	return s, true
}

var identifier = regexp.MustCompile(`^[a-z0-9_-]{1,40}$`)

// jsonObject is an object's members; anything else has none.
type jsonObject struct {
	keys    []string
	values  map[string]json.RawMessage
	repeats bool
}

func readObject(valid []byte) jsonObject {
	o := jsonObject{values: map[string]json.RawMessage{}}
	decoder := json.NewDecoder(bytes.NewReader(valid))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return o
	}
	for decoder.More() {
		token, _ := decoder.Token()
		var value json.RawMessage
		_ = decoder.Decode(&value)
		key := token.(string)
		o.repeats = o.repeats || o.values[key] != nil && identifier.MatchString(key)
		o.keys, o.values[key] = append(o.keys, key), value
	}
	return o
}

func (o jsonObject) count(key string) Optional[uint64] {
	if n, err := strconv.ParseUint(string(o.values[key]), 10, 64); err == nil {
		return Known(n)
	}
	return Optional[uint64]{}
}

func (o jsonObject) flag(key string) (flag Optional[bool]) {
	_ = json.Unmarshal(o.values[key], &flag)
	return flag
}

func (o jsonObject) word(key string) string {
	var text Optional[string]
	_ = json.Unmarshal(o.values[key], &text)
	if text.IsKnown() && !identifier.MatchString(text.Or("")) {
		return "other"
	}
	return text.Or("")
}

func nesting(valid []byte) (deepest int) {
	decoder := json.NewDecoder(bytes.NewReader(valid))
	decoder.UseNumber()
	for depth := 0; ; deepest = max(deepest, depth) {
		switch token, err := decoder.Token(); {
		case err != nil:
			return deepest
		case token == json.Delim('{') || token == json.Delim('['):
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
}
