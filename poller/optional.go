package poller

import "encoding/json"

// Optional is a value that may be unknown. The zero Optional is unknown, which
// keeps a missing figure from ever reading as 0. In JSON, unknown is null.
type Optional[T comparable] struct {
	value T
	known bool
}

// Known returns an Optional that holds value.
func Known[T comparable](value T) Optional[T] {
	return Optional[T]{value: value, known: true}
}

// Get returns the value, and whether it is known.
func (o Optional[T]) Get() (T, bool) { return o.value, o.known }

// IsKnown reports whether there is a value.
func (o Optional[T]) IsKnown() bool { return o.known }

// Is reports whether the value is known and equal to want.
func (o Optional[T]) Is(want T) bool { return o.known && o.value == want }

// Or returns the value, or fallback when it is unknown.
func (o Optional[T]) Or(fallback T) T {
	if o.known {
		return o.value
	}
	return fallback
}

// Else returns o when it is known, and fallback otherwise.
func (o Optional[T]) Else(fallback Optional[T]) Optional[T] {
	if o.known {
		return o
	}
	return fallback
}

// Equal reports whether both are unknown, or both hold the same value.
func (o Optional[T]) Equal(other Optional[T]) bool { return o == other }

// MarshalJSON implements [json.Marshaler].
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	if !o.known {
		return []byte("null"), nil
	}
	return json.Marshal(o.value)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	*o = Optional[T]{known: string(data) != "null"}
	return json.Unmarshal(data, &o.value)
}
