package replay

import (
	"bufio"
	"fmt"
	"io"
	"time"
)

// timeline writes a run as CSV, from which its scores can be worked out again.
type timeline struct{ out *bufio.Writer }

func newTimeline(w io.Writer) *timeline {
	t := &timeline{bufio.NewWriter(w)}
	fmt.Fprintln(t.out, "timestamp,demand,recommended,approved,replicas")
	return t
}

func (t *timeline) add(m minute) {
	fmt.Fprintf(t.out, "%s,%d,%d,%d,%d\n", m.Time.Format(time.RFC3339), m.Demand, m.Recommended, m.Approved, m.Replicas)
}

// flush returns the first error of any write.
func (t *timeline) flush() error {
	if err := t.out.Flush(); err != nil {
		return fmt.Errorf("writing the timeline: %w", err)
	}
	return nil
}
