package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"mrfopt/learn"
)

// Kind says what an absent feature means, and so how a feature may be scaled.
type Kind string

// The kinds of feature.
const (
	Sparse Kind = "sparse" // absent means zero
	Dense  Kind = "dense"  // absent means missing
	Score  Kind = "score"  // dense, and a class's probability or logit
)

// Feature is a named input.
type Feature struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
}

// Vocabulary numbers features in the order in which they were met.
type Vocabulary struct {
	Features []Feature
	index    map[string]int
	// arrayLength is that of the JSON arrays of these features.
	arrayLength int
}

// Find returns the number of a feature, if it has one.
func (v *Vocabulary) Find(name string) (index int, known bool) {
	index, known = v.index[name]
	return index, known
}

func (v *Vocabulary) add(name string, kind Kind) int {
	index, known := v.index[name]
	if !known {
		if v.index == nil {
			v.index = map[string]int{}
		}
		index, name = len(v.Features), strings.Clone(name)
		v.index[name], v.Features = index, append(v.Features, Feature{name, kind})
	}
	return index
}

// Fold returns the form in which names are compared. It normalises Unicode, drops outer spaces and the ".0" after a whole
// number, and lowers the case of all but a single letter, so that the classes "a" and "A" stay apart.
func Fold(name string) string {
	name = norm.NFKC.String(strings.TrimSpace(name))
	if whole, decimals, cut := strings.Cut(name, "."); cut && strings.Trim(decimals, "0") == "" {
		if _, err := strconv.Atoi(whole); err == nil {
			return whole
		}
	}
	if utf8.RuneCountInString(name) == 1 {
		return name
	}
	return strings.ToLower(name)
}

// missing reports whether a trimmed cell stands for no value.
func missing(cell string) bool {
	return len(cell) <= 4 && slices.Contains([]string{"", "na", "n/a", "#n/a", "nan", "null"}, strings.ToLower(cell))
}

// label returns a label's name as it was first spelled, or nothing if it is missing or ignored.
func (s *Set) label(cell string) string {
	key := Fold(cell)
	name, known := s.spellings[key]
	if known {
		return name
	}
	if name = strings.Clone(strings.TrimSpace(cell)); strings.HasPrefix(name, key+".") {
		name = name[:len(key)]
	}
	for from, to := range s.Columns.Names {
		if Fold(from) == key {
			name = to
		}
	}
	if slices.ContainsFunc(s.Columns.Ignore, func(ignored string) bool { return Fold(ignored) == key || Fold(ignored) == Fold(name) }) {
		name = ""
	}
	if s.spellings == nil {
		s.spellings = map[string]string{}
	}
	s.spellings[strings.Clone(key)] = name
	return name
}

// group returns a group's id, or nothing for someone alone.
func group(cell string) string {
	if cell = Fold(cell); missing(cell) || cell == "-1" {
		return ""
	}
	return cell
}

func number(text string) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(x) <= learn.MaxFeature) {
		return 0, fmt.Errorf("%.40q is not a number within ±%g", text, learn.MaxFeature)
	}
	return x, nil
}
