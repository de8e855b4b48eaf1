package history

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// filler gives every field of a value, however deep, a value of its own.
type filler struct {
	t *testing.T
	n int
}

func filled[T any](t *testing.T) (value T) {
	(&filler{t: t}).fill(reflect.ValueOf(&value).Elem(), reflect.TypeFor[T]().Name())
	return value
}

func (f *filler) fill(v reflect.Value, path string) {
	f.n++
	switch field := v.Addr().Interface().(type) {
	case *time.Time:
		*field = time.Unix(int64(f.n), 0).UTC()
	case *time.Duration:
		*field = time.Duration(f.n) * time.Second
	case *poller.Optional[uint64]:
		*field = poller.Known(uint64(f.n))
	case *poller.Optional[int]:
		*field = poller.Known(f.n)
	default:
		f.fillKind(v, path)
	}
}

func (f *filler) fillKind(v reflect.Value, path string) {
	switch {
	case v.CanInt():
		v.SetInt(int64(f.n))
	case v.CanUint():
		v.SetUint(uint64(f.n))
	case v.CanFloat():
		v.SetFloat(float64(f.n))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(path)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		f.fill(v.Index(0), path)
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if !field.IsExported() {
				f.t.Fatalf("%s has unexported fields: see that it survives JSON, and give the filler a case for it", path)
			}
			f.fill(value, path+"."+field.Name)
		}
	default:
		f.t.Fatalf("%s is a %s: see that it can be stored, and give the filler a case for it", path, v.Type())
	}
}

func TestEveryFieldOfASampleHasAColumn(t *testing.T) {
	want := []fleet.Sample{filled[fleet.Sample](t)}
	got, err := unpack(nil, pack(want))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v; -packed +unpacked:\n%s", err, diff)
	}
}

func TestJoiningSamplesLosesNoField(t *testing.T) {
	want := filled[fleet.Sample](t)
	for name, join := range map[string]func(into, from *fleet.Sample){"extend": (*fleet.Sample).Extend, "overlay": (*fleet.Sample).Overlay} {
		got := fleet.Sample{Start: want.Start}
		if join(&got, &want); !cmp.Equal(want, got) {
			t.Errorf("%s: -later +joined:\n%s", name, cmp.Diff(want, got))
		}
	}
}

func TestEverySettingAndLimitIsStored(t *testing.T) {
	var view fleet.View
	view.Spec.Settings, view.Advice.Assessment.Capacity = filled[recommend.Settings](t), filled[recommend.Capacity](t)
	view.Spec.ID = fleet.ID{Namespace: view.Spec.Settings.Namespace, Name: view.Spec.Settings.Fleet}
	var got Fleet
	stored, err := json.Marshal(fleetOf(&view))
	if err == nil {
		err = json.Unmarshal(stored, &got)
	}
	diff := cmp.Diff(view.Spec.Settings, got.Settings()) + cmp.Diff(view.Advice.Assessment.Capacity, got.Profile.Capacity)
	if err != nil || diff != "" {
		t.Errorf("error %v; -given +stored:\n%s", err, diff)
	}
}

func TestAColumnOfALaterReleaseIsSkipped(t *testing.T) {
	start := time.Unix(600, 0).UTC()
	var r packed
	later := column{name: "not_yet_known", get: func() uint64 { return uint64(r.unixStart) << 20 }}
	want := []fleet.Sample{{Start: start, Size: 3}, {Start: start.Add(fleet.SampleWidth), Size: 4}}
	block := r.pack(want, slices.Insert(r.columnsNamed([]string{"start", "size"}), 1, later))
	if got, err := unpack(nil, block); err != nil || !cmp.Equal(want, got) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNoColumnIsRenamedOrRepeated(t *testing.T) {
	released := []string{
		"start", "peak_cells", "peak_at_ms", "mean_cells_x100", "peak_memory_bytes", "peak_cpu_x1000", "observed_ms", "complete_ms",
		"mean_size_x10000", "size", "advised", "shedding_ms", "queueing_ms", "slow_ms", "unread_ms", "strained_size", "cell_cap", "threshold_bytes",
		"movable_cells", "movable_memory_bytes", "movable_millicpus", "movable_descriptors", "pinned_cells", "baseline_bytes", "in_doubt_ms",
		"nodes_shedding", "nodes_queueing", "slow", "millicpu_limit", "descriptor_limit", "routers", "dead", "size_unknown", "assessed", "origin",
	}
	count := map[string]int{}
	for _, c := range new(packed).columns() {
		if count[c.name]++; count[c.name] > 1 {
			t.Errorf("two columns are named %s", c.name)
		}
	}
	for _, name := range released {
		if count[name] == 0 {
			t.Errorf("users have stored the column %s, which is gone", name)
		}
	}
}

func TestASampleOfFormatOneGivesItsLoadForTodaysNodes(t *testing.T) {
	old := fleet.Sample{PeakCells: poller.Known[uint64](900), PeakCPU: poller.Known[uint64](1500)}
	want := recommend.Movable{Cells: old.PeakCells, MilliCPUs: poller.Known[uint64](3000)}
	twoCores := recommend.Capacity{MilliCPUs: poller.Known[uint64](2000)}
	if got := old.Movable(twoCores); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	// An upgrade in the middle of a span must not lose the peak from before it.
	old.Extend(&fleet.Sample{Assessed: true, Peak: recommend.Movable{Cells: poller.Known[uint64](100)}, Limits: twoCores})
	if got := old.Movable(twoCores); got != want {
		t.Errorf("after the upgrade got %+v, want %+v", got, want)
	}
}
