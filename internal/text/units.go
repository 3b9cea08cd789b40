package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const day = 24 * time.Hour

// ParseDuration reads "500ms", "30s", "2h", "14d" or a sum such as "1h 30m",
// in any letter case. A number other than 0 needs a unit.
func ParseDuration(s string) (time.Duration, error) {
	rest := squeeze(s)
	if rest == "0" {
		return 0, nil
	}
	var total time.Duration
	for first := true; first || rest != ""; first = false {
		var number float64
		var word string
		number, word, rest = cutQuantity(rest)
		unit := durationUnit(word)
		if unit == 0 || math.IsNaN(number) {
			return 0, fmt.Errorf("%q is not a duration such as 500ms, 30s, 2h or 14d", s)
		}
		part := math.Round(number * float64(unit))
		if part+float64(total) >= math.MaxInt64 {
			return 0, fmt.Errorf("%q is too long: a duration is at most 290 years", s)
		}
		total += time.Duration(part)
	}
	return total, nil
}

func durationUnit(word string) time.Duration {
	switch word {
	case "ns":
		return time.Nanosecond
	case "us", "µs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	}
	return 0
}

// ParseSize reads a number of bytes: "4096", "4MiB", "2G" or "500 mb". Every
// unit is a power of 1024, as it is for docker and systemd.
func ParseSize(s string) (int64, error) {
	number, word, rest := cutQuantity(squeeze(s))
	power := -1
	for i, prefix := range []string{"", "k", "m", "g", "t"} {
		if word == prefix || word == prefix+"b" || i > 0 && (word == prefix+"i" || word == prefix+"ib") {
			power = i
		}
	}
	if power < 0 || rest != "" || math.IsNaN(number) {
		return 0, fmt.Errorf("%q is not a size such as 4MiB or 2G", s)
	}
	size := math.Ldexp(number, 10*power)
	if size >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is too large a size", s)
	}
	return int64(size), nil
}

// squeeze lowers s and drops its spaces, except between two numbers, where
// that would make one number of them.
func squeeze(s string) string {
	var b strings.Builder
	for _, field := range strings.Fields(strings.ToLower(s)) {
		if so := b.String(); so != "" && inNumber(rune(so[len(so)-1])) && inNumber(rune(field[0])) {
			b.WriteByte(' ')
		}
		b.WriteString(field)
	}
	return b.String()
}

func inNumber(r rune) bool { return r == '.' || '0' <= r && r <= '9' }

// cutQuantity splits off a leading number, NaN if there is none, and its unit.
func cutQuantity(s string) (number float64, unit, rest string) {
	afterNumber := strings.TrimLeftFunc(s, inNumber)
	number, err := strconv.ParseFloat(s[:len(s)-len(afterNumber)], 64)
	if err != nil {
		number = math.NaN()
	}
	rest = strings.TrimLeftFunc(afterNumber, unicode.IsLetter)
	return number, afterNumber[:len(afterNumber)-len(rest)], rest
}

// Duration writes d exactly, in a form that ParseDuration reads: "14d", "1m30s".
func Duration(d time.Duration) string {
	if d > 0 && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// Age writes d in its largest whole unit, for a table: "40s", "3m", "2d".
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

// Size writes a number of bytes roughly: "512B", "1.5MiB", "32MiB".
func Size(bytes int64) string {
	size, unit := float64(bytes), "B"
	for _, next := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size < 1024 {
			break
		}
		size, unit = size/1024, next
	}
	if size >= 10 {
		return fmt.Sprintf("%.0f%s", size, unit)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + unit
}
