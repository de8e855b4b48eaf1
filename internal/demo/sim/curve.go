package sim

import "time"

// Curve is a quantity that varies with time.
type Curve func(at time.Time) float64

// Flat returns a Curve that stays at value.
func Flat(value float64) Curve {
	return func(time.Time) float64 { return value }
}

// Ramp returns a Curve that moves evenly between two values, and is flat before and after.
func Ramp(from, to float64, start time.Time, length time.Duration) Curve {
	return func(at time.Time) float64 {
		return from + (to-from)*min(max(float64(at.Sub(start))/float64(length), 0), 1)
	}
}
