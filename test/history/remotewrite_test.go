package history_test

import (
	"bytes"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// startPrometheus starts a real Prometheus that takes samples up to a month old.
func startPrometheus(tb testing.TB, args ...string) *testenv.Server {
	tb.Helper()
	return testenv.StartPrometheus(tb, "", append(args, "--web.enable-remote-write-receiver",
		"--storage.tsdb.retention.time=90d", "--storage.tsdb.min-block-duration=60d", "--storage.tsdb.max-block-duration=60d")...)
}

type labels map[string]string

func (l labels) with(pairs ...string) labels {
	l = maps.Clone(l)
	for pair := range slices.Chunk(pairs, 2) {
		l[pair[0]] = pair[1]
	}
	return l
}

// series is a TimeSeries message of the remote-write protocol.
type series struct{ message []byte }

func appendField(message []byte, field protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), content)
}

func newSeries(name string, l labels) *series {
	s, all := &series{}, l.with("__name__", name)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if all[key] != "" {
			s.message = appendField(s.message, 1, appendField(appendField(nil, 1, []byte(key)), 2, []byte(all[key])))
		}
	}
	return s
}

func (s *series) add(at time.Time, value float64) {
	sample := protowire.AppendFixed64(protowire.AppendTag(make([]byte, 0, 20), 1, protowire.Fixed64Type), math.Float64bits(value))
	sample = protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(at.UnixMilli()))
	s.message = appendField(s.message, 2, sample)
}

// end adds the mark that a scrape leaves on a series that it no longer finds.
func (s *series) end(at time.Time) { s.add(at, math.Float64frombits(0x7ff0000000000002)) }

func write(tb testing.TB, prometheus *testenv.Server, all ...*series) {
	tb.Helper()
	var request []byte
	for _, s := range all {
		request = appendField(request, 1, s.message)
	}
	resp, err := http.Post(prometheus.URL+"/api/v1/write", "application/x-protobuf", bytes.NewReader(snappy.Encode(nil, request)))
	if err != nil {
		tb.Fatal(err)
	}
	defer resp.Body.Close()
	if said, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusNoContent {
		tb.Fatalf("Prometheus answered %s: %s", resp.Status, said)
	}
}

// silent, as a node's cells, means that it did not answer the operator, and unscraped that Prometheus has nothing.
const silent, unscraped = -1, -2

// operatorFleet is a simulated fleet, with the six series that the operator exports for each node.
type operatorFleet struct {
	labels           labels
	podLabel         string
	nodes, firstNode int
	cellCap          float64
	from, to         time.Time
	every            time.Duration
	cells            func(node int, at time.Time) float64
}

func (f operatorFleet) write(tb testing.TB, prometheus *testenv.Server) {
	tb.Helper()
	for node := range f.nodes {
		of := func(name string) *series {
			return newSeries(name, f.labels.with(f.podLabel, "celld-"+strconv.Itoa(f.firstNode+node)))
		}
		up, cells, utilization := of("celld_state_up"), of("celld_resident_cells"), of("celld_resident_cell_utilization")
		zeros := []*series{of("celld_restoring"), of("celld_evicting"), of("celld_shedding")}
		for at := f.from; at.Before(f.to); at = at.Add(f.every) {
			switch n := f.cells(node, at); n {
			case unscraped:
			case silent:
				up.add(at, 0)
			default:
				up.add(at, 1)
				cells.add(at, n)
				utilization.add(at, n/f.cellCap)
				for _, s := range zeros {
					s.add(at, 0)
				}
			}
		}
		write(tb, prometheus, append(zeros, up, cells, utilization)...)
	}
}

// daily rises from low to high and back each day.
func daily(low, high float64, at time.Time) float64 {
	return math.Round(low + (high-low)*(1-math.Cos(2*math.Pi*float64(at.Unix()%86400)/86400))/2)
}
