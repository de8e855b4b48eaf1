package approve

import (
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestMoreMemoryNamesASizeThatIsSoldAndAnyDowntime(t *testing.T) {
	fix := recommend.Fix{Options: []recommend.Option{{Changes: []recommend.Change{{Setting: recommend.MemoryLimit, Value: 10560}}}}}
	for _, r := range []remedier{{size: 1}, {size: 1, overloaded: true}, {size: 3}, {size: 3, overloaded: true}} {
		text, _, _ := r.remedy(fix)
		if !strings.Contains(text, "16 GiB") {
			t.Errorf("%+v: want 16 GiB in %q", r, text)
		}
		if got, want := strings.Contains(text, "downtime"), r.size == 1; got != want {
			t.Errorf("%+v: downtime is named: %t, want %t, in %q", r, got, want, text)
		}
	}
}
