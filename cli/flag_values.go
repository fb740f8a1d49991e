package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"mrfopt/infer"
)

// timeLimit is a flag that takes a duration, a number of seconds, or "none".
type timeLimit time.Duration

func (*timeLimit) Type() string { return "duration" }

func (t *timeLimit) String() string {
	if time.Duration(*t) == infer.NoTimeLimit {
		return "none"
	}
	return time.Duration(*t).String()
}

func (t *timeLimit) Set(text string) error {
	duration, err := time.ParseDuration(text)
	seconds := duration.Seconds()
	if err != nil {
		seconds, err = strconv.ParseFloat(text, 64)
	}
	switch {
	case text == "none" || err == nil && (seconds == 0 || seconds >= infer.NoTimeLimit.Seconds()):
		*t = timeLimit(infer.NoTimeLimit)
	case err == nil && seconds > 0:
		*t = timeLimit(max(1, math.Round(seconds*float64(time.Second))))
	default:
		return errors.New("expected a time such as 90s, 5m or 0.5, or none")
	}
	return nil
}

// fraction is a flag that takes a number or a percentage, not below zero.
type fraction float64

func (*fraction) Type() string { return "fraction" }

func (f *fraction) String() string { return fmt.Sprint(float64(*f)) }

func (f *fraction) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	x, err := strconv.ParseFloat(number, 64)
	if err != nil || x < 0 || math.IsNaN(x) {
		return errors.New("expected a fraction such as 0.01 or 1%")
	}
	if percent {
		x /= 100
	}
	*f = fraction(x)
	return nil
}

// byteSize is a flag that takes a number of bytes with a unit.
type byteSize int64

// leastBareSize is the least number with no unit that is taken to count bytes. A smaller one means megabytes or gigabytes.
const leastBareSize = 1 << 20

func (*byteSize) Type() string { return "size" }

// String is exact, so that Set restores the size.
func (b *byteSize) String() string {
	if *b == 0 {
		return ""
	}
	if *b%humanize.GiByte == 0 {
		return fmt.Sprintf("%dGiB", *b/humanize.GiByte)
	}
	return fmt.Sprintf("%dB", *b)
}

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 {
		return errors.New("expected a size such as 500MB or 8GiB")
	}
	if !strings.ContainsFunc(text, unicode.IsLetter) && size < leastBareSize {
		return fmt.Errorf("the size needs a unit, as in %sGiB or %[1]sMB", text)
	}
	*b = byteSize(size)
	return nil
}

// optionMap is a repeatable flag that takes NAME=VALUE, or several of those joined by colons.
type optionMap map[string]string

func (*optionMap) Type() string { return "NAME=VALUE" }

func (m *optionMap) String() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(*m)) {
		words = append(words, name+"="+(*m)[name])
	}
	return strings.Join(words, ":")
}

func (m *optionMap) Set(text string) error {
	if *m == nil {
		*m = optionMap{}
	}
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ':' }) {
		name, value, _ := strings.Cut(word, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if name == "" || value == "" {
			return errors.New("expected NAME=VALUE, such as solver=ipm")
		}
		(*m)[name] = value
	}
	return nil
}
