package infer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"mrfopt/backend"
	"mrfopt/infer/decompose"
)

// ParseSettings returns the settings that some of Options ask for, each given as its name and its text. Logs go to out.
// It refuses an option that is taken neither by the method nor by one of the others that the caller will run.
// The error is an *OptionError. It loads no backend, so Check can still fail.
func ParseSettings(given [][2]string, out io.Writer, others ...Method) (s Settings, err error) {
	seeded := false
	for _, option := range given {
		name, text := option[0], option[1]
		k := slices.IndexFunc(options, func(o Option) bool { return o.Name == name })
		if k < 0 {
			return s, &OptionError{name, "is no option"}
		}
		if err := options[k].set(&s, text, out); err != nil {
			return s, &OptionError{name, fmt.Sprintf("is %.40q: %v", text, err)}
		}
		seeded = seeded || name == "start_seed"
	}
	if s.Start == StartRandom && !seeded {
		s.Seed = 1
	}
	s.Method = cmp.Or(s.Method, Auto)
	checked := s
	if seeded { // 0 is a seed like any other, though the field cannot show that it was given.
		checked.Seed = 1
	}
	return s, checked.checkOptions(append(slices.Clip(others), s.Method)...)
}

func (o *Option) set(s *Settings, text string, out io.Writer) (err error) {
	on := false
	switch {
	case o.Value == "":
		on, err = strconv.ParseBool(text)
		err = expected(err == nil, "true or false")
	case o.Choices != nil:
		text = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "") // as in lp_solve
		err = expected(slices.Contains(o.Choices, text), "one of "+strings.Join(o.Choices, ", "))
	}
	if err != nil {
		return err
	}
	switch field := o.field(s).(type) {
	case *bool:
		*field = on
	case *io.Writer:
		*field = nil
		if on {
			*field = out
		}
	case *func(Step):
		*field = nil
		if on {
			lines := log.New(out, "", 0) // It keeps the lines of parallel solves whole.
			*field = func(s Step) { lines.Printf("%q step %d objective %.10g", s.ID, s.Index, s.Objective) }
		}
	case *Method:
		*field = Method(text)
	case *Start:
		*field = Start(text)
	case *backend.Backend:
		*field = append([]backend.Backend{nil}, Backends()...)[slices.Index(o.Choices, text)]
	case *[]decompose.Kind:
		*field, err = decompose.Named(text)
	case *int:
		*field, err = strconv.Atoi(text)
		err = expected(err == nil && *field >= 0, "a whole number that is not negative")
	case *uint64:
		*field, err = strconv.ParseUint(text, 10, 64)
		err = expected(err == nil, "a whole number that is not negative")
	case *time.Duration:
		*field, err = parseTime(text)
	case *float64:
		*field, err = parseFraction(text)
	case *int64:
		*field, err = parseSize(text)
	case *map[string]string:
		err = addNamedValues(field, text)
	}
	return err
}

func expected(found bool, what string) error {
	if found {
		return nil
	}
	return errors.New("expected " + what)
}

// parseTime takes a duration, a number of seconds, or "none".
func parseTime(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	seconds := duration.Seconds()
	if err != nil {
		seconds, err = strconv.ParseFloat(text, 64)
	}
	if text == "none" || err == nil && (seconds == 0 || seconds >= NoTimeLimit.Seconds()) {
		return NoTimeLimit, nil
	}
	return time.Duration(max(1, math.Round(seconds*float64(time.Second)))), expected(err == nil && seconds > 0, "a time such as 90s, 5m or 0.5, or none")
}

// parseFraction takes a number or a percentage, not below zero.
func parseFraction(text string) (float64, error) {
	number, percent := strings.CutSuffix(text, "%")
	x, err := strconv.ParseFloat(number, 64)
	if percent {
		x /= 100
	}
	return x, expected(err == nil && x >= 0, "a fraction such as 0.01 or 1%")
}

// parseSize takes a number of bytes with a unit. A small number without one probably means megabytes or gigabytes.
func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if size > 0 && size < humanize.MiByte && !strings.ContainsFunc(text, unicode.IsLetter) {
		return 0, fmt.Errorf("the size needs a unit, as in %sGiB or %[1]sMB", text)
	}
	return int64(size), expected(err == nil && size > 0 && size <= math.MaxInt64, "a size such as 500MB or 8GiB")
}

// nextName matches the colon before a NAME=VALUE.
var nextName = regexp.MustCompile(`:(\s*[\w/]+[\w ]*=|$)`)

// addNamedValues takes NAME=VALUE, or several of those joined by colons. A value may hold other colons.
func addNamedValues(values *map[string]string, text string) error {
	if *values == nil {
		*values = map[string]string{}
	}
	for word := range strings.FieldsFuncSeq(nextName.ReplaceAllString(text, "\x00$1"), func(c rune) bool { return c == 0 }) {
		name, value, _ := strings.Cut(word, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if name == "" || value == "" {
			return errors.New("expected NAME=VALUE, such as solver=ipm")
		}
		(*values)[name] = value
	}
	return nil
}
