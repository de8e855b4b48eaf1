package review

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
)

// StreamJSON writes the review with the details of every fleet. Those that [Build] left
// out are worked out and written one fleet at a time, so its source must still be open.
// If the source fails, the fleets that are left go without details, and a warning says why.
func (r *Review) StreamJSON(ctx context.Context, w io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out, written := bufio.NewWriter(w), 0
	write := func(f Fleet) {
		if written++; written > 1 {
			_ = out.WriteByte(',') // The next write reports a failure.
		}
		if err := json.NewEncoder(out).Encode(f); err != nil {
			stop(err)
		}
	}

	_, _ = out.WriteString(`{"fleets":[`)
	for written < len(r.Fleets) && r.Fleets[written].detailed {
		write(r.Fleets[written])
	}
	err := r.detailEach(ctx, r.Fleets[written:], func(_ int, details Details) {
		f := r.Fleets[written]
		f.Details = details
		write(f)
	})
	rest := *r
	if err != nil {
		rest.Warnings = append(slices.Clip(r.Warnings), "Some fleets lack their details, because history cannot be read: "+err.Error()+".")
		for written < len(r.Fleets) {
			write(r.Fleets[written])
		}
	}

	// The other keys follow the fleets, in the same object.
	others, err := json.Marshal(struct {
		*Review
		Fleets []Fleet `json:"fleets,omitempty"`
	}{Review: &rest})
	if err != nil {
		return err
	}
	_, _ = out.WriteString("]," + string(others[1:]) + "\n")
	return cmp.Or(out.Flush(), context.Cause(ctx))
}
