package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// DoubtTime is how long one doubt stood within a sample.
type DoubtTime struct {
	Code recommend.Doubt
	For  time.Duration
}

// Doubts are in order of code. Samples share them, so they are never changed in place.
type Doubts []DoubtTime

// For returns the time under one doubt.
func (d Doubts) For(code recommend.Doubt) time.Duration {
	if i, found := d.search(code); found {
		return d[i].For
	}
	return 0
}

func (d Doubts) search(code recommend.Doubt) (int, bool) {
	return slices.BinarySearchFunc(d, code, func(t DoubtTime, code recommend.Doubt) int { return cmp.Compare(t.Code, code) })
}

// doubtsFor returns the doubts of one poll that stands for span.
func doubtsFor(codes []recommend.Doubt, span time.Duration) Doubts {
	var d Doubts
	for _, code := range codes {
		if i, found := d.search(code); !found {
			d = slices.Insert(d, i, DoubtTime{code, span})
		}
	}
	return d
}

// with returns the doubts of both lists. join combines the times of one that is in both.
func (d Doubts) with(others Doubts, join func(a, b time.Duration) time.Duration) Doubts {
	if len(others) == 0 {
		return d
	}
	d = slices.Clone(d)
	for _, other := range others {
		if i, found := d.search(other.Code); found {
			d[i].For = join(d[i].For, other.For)
		} else {
			d = slices.Insert(d, i, other)
		}
	}
	return d
}

// AddDoubt notes that a doubt stood for some time. It takes the worst case, in
// which no other doubt stood at the same time.
func (s *Sample) AddDoubt(code recommend.Doubt, d time.Duration) {
	if d > 0 {
		s.Doubts = s.Doubts.with(Doubts{{code, d}}, longer)
		s.InDoubt = max(min(s.InDoubt+d, s.Observed), s.InDoubt, d)
	}
}

func longer(a, b time.Duration) time.Duration { return max(a, b) }
