package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// A number has a decimal point or a decimal comma, and may group its thousands with the other.
	withPoint = regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}(,\d\d\d)+|[1-9]\d{0,2}([ \x{a0}\x{202f}'’]\d\d\d)+)(\.\d*)?([eE][+-]?\d+)?$`)
	withComma = regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}(\.\d\d\d)+|[1-9]\d{0,2}([ \x{a0}\x{202f}'’]\d\d\d)+)(,\d*)?([eE][+-]?\d+)?$`)
)

// DecimalMark settles a number such as 1.250 or 1,250.
type DecimalMark string

// The marks.
const (
	DecimalPoint DecimalMark = "."
	DecimalComma DecimalMark = ","
)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *DecimalMark) UnmarshalText(text []byte) error {
	if *d = DecimalMark(text); *d != "" && *d != DecimalPoint && *d != DecimalComma {
		return fmt.Errorf("must be . or , and not %q", text)
	}
	return nil
}

func startsAsNumber(field string) bool {
	field = strings.TrimLeft(field, "+-.,")
	return field != "" && field[0] >= '0' && field[0] <= '9'
}

// isGap reports the ways that tools write "no value".
func isGap(field string) bool {
	return slices.Contains([]string{"", "nan", "null", "undefined", "none", "na", "n/a", "#n/a", "-"}, strings.ToLower(field))
}

// valueReader returns a parser of the rows' values.
func valueReader(rows []row, decimal DecimalMark, separator rune) (func(string) (float64, error), error) {
	if decimal == "" {
		var err error
		if decimal, err = decimalMark(rows, separator); err != nil {
			return nil, err
		}
	}
	shape := withPoint
	if decimal == DecimalComma {
		shape = withComma
	}
	digits := func(r rune) rune {
		if DecimalMark(r) == decimal {
			return '.'
		} else if strings.ContainsRune("0123456789eE+-", r) {
			return r
		}
		return -1
	}
	return func(field string) (float64, error) {
		if strings.HasPrefix(field, "-") {
			return 0, fmt.Errorf("%s is negative, and demand is a count of cells", quoted(field))
		}
		value, err := strconv.ParseFloat(strings.Map(digits, field), 64)
		if err != nil || !shape.MatchString(field) {
			return 0, fmt.Errorf("%s is not a plain number with %q as its decimal mark; export values without units (in Grafana, turn off Formatted data)", quoted(field), decimal)
		}
		return value, nil
	}, nil
}

// decimalMark tells 1,234 from 1.234 by any row that can be read only one way.
func decimalMark(rows []row, separator rune) (DecimalMark, error) {
	var open *row
	for i, r := range rows {
		if !strings.ContainsAny(r.value, ".,") {
			continue
		}
		switch point, comma := withPoint.MatchString(r.value), withComma.MatchString(r.value); {
		case point && !comma:
			return DecimalPoint, nil
		case comma && !point:
			return DecimalComma, nil
		case point && open == nil:
			open = &rows[i]
		}
	}
	if open != nil && separator != ',' { // Programs that write decimal commas do not separate with commas.
		return "", fmt.Errorf("line %d: %s could be thousands or a decimal; give --decimal . or --decimal ,", open.line, quoted(open.value))
	}
	return DecimalPoint, nil
}
