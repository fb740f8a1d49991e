package data

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"mrfopt/learn"
)

// Fold returns the form in which labels and ids are compared. Numbers compare by value. Other names compare without
// outer spaces or letter case, except that a single letter keeps its case, so that the classes "a" and "A" stay apart.
func Fold(name string) string { return foldText(canonicalNumber(strings.TrimSpace(name))) }

// foldText normalises Unicode, drops outer spaces and the ".0" after a whole number, and lowers the case of all but a
// single letter. Models of version 1 compare all names this way, so it must not change.
func foldText(name string) string {
	name = norm.NFKC.String(strings.TrimSpace(name))
	if whole, decimals, ok := strings.Cut(name, "."); ok && strings.Trim(decimals, "0") == "" {
		if _, err := strconv.Atoi(whole); err == nil {
			return whole
		}
	}
	if utf8.RuneCountInString(name) == 1 {
		return name
	}
	return strings.ToLower(name)
}

// canonicalNumber spells a decimal number in the one way that its value has, and leaves other text as it is.
// A whole number keeps all its digits, since an id may have more than a float64 holds.
func canonicalNumber(text string) string {
	isCanonical := !strings.HasPrefix(text, "0") && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	if isCanonical || strings.Trim(text, "0123456789+-−.eE") != "" {
		return text
	}
	ascii := strings.ReplaceAll(text, "−", "-")
	x, err := strconv.ParseFloat(ascii, 64)
	whole, decimals, _ := strings.Cut(ascii, ".")
	switch {
	case err != nil:
		return text
	case x == 0:
		return "0"
	case strings.ContainsAny(ascii, "eE") || strings.Trim(decimals, "0") != "":
		return strconv.FormatFloat(x, 'f', -1, 64)
	case x < 0:
		return "-" + strings.TrimLeft(whole, "-0")
	}
	return strings.TrimLeft(whole, "+0")
}

// numeral is canonicalNumber, unless the model is from version 1.
func (c *Columns) numeral(text string) string {
	if c.Version1Names {
		return text
	}
	return canonicalNumber(text)
}

// id returns the form in which the names of frames and tracks are compared.
func (c *Columns) id(cell string) string { return foldText(c.numeral(cell)) }

// member returns the id of a track or group, or nothing if the cell says that there is none.
func (c *Columns) member(cell string) string {
	id := c.id(cell)
	if missing(id) || id == "-1" {
		return ""
	}
	return id
}

// category returns the form in which the values of a category are compared. Letter case counts: "US" is not "us".
func (c *Columns) category(cell string) string {
	if c.Version1Names {
		return foldText(cell)
	}
	return norm.NFKC.String(canonicalNumber(cell))
}

// missing reports whether a trimmed cell stands for no value.
func missing(cell string) bool {
	return len(cell) <= 4 && slices.Contains([]string{"", "na", "n/a", "#n/a", "nan", "null"}, strings.ToLower(cell))
}

// className returns the name under which a label is shown, or nothing if it is missing.
func (c *Columns) className(cell string) string {
	name := norm.NFC.String(strings.TrimSpace(cell))
	switch {
	case missing(name) && !c.Version1Names:
		return ""
	case strings.Contains(name, "."):
		return canonicalNumber(name)
	}
	return name
}

// label returns a label's name as it was first spelled or as it is renamed, or nothing if it is missing or ignored.
func (s *Set) label(cell string) string {
	key := Fold(cell)
	name, known := s.labels[key]
	if known {
		return name
	}
	name = strings.Clone(s.Columns.className(cell))
	for _, from := range slices.Sorted(maps.Keys(s.Columns.Names)) {
		if Fold(from) == key {
			name = s.Columns.Names[from]
		}
	}
	if slices.ContainsFunc(s.Columns.Ignore, func(ignored string) bool { return Fold(ignored) == key || Fold(ignored) == Fold(name) }) {
		name = ""
	}
	s.labels = lo.CoalesceMapOrEmpty(s.labels)
	s.labels[strings.Clone(key)] = name
	return name
}

// HasLabel reports whether any row that was read has the label, once labels are renamed and ignored.
func (s *Set) HasLabel(name string) bool {
	return slices.ContainsFunc(lo.Values(s.labels), func(label string) bool { return label != "" && Fold(label) == Fold(name) })
}

// checkLabels reports a label that Columns renames or ignores, but that no file has.
func (s *Set) checkLabels() error {
	absent := func(name, purpose string) error {
		present := slices.DeleteFunc(slices.Sorted(maps.Keys(s.labels)), func(label string) bool { return label == "" })
		return fmt.Errorf("the label %q is to be %s, but the data has only the labels %.300s", name, purpose, fmt.Sprintf("%q", present))
	}
	renamed := map[string]bool{}
	for _, from := range slices.Sorted(maps.Keys(s.Columns.Names)) {
		if _, ok := s.labels[Fold(from)]; !ok {
			return absent(from, "renamed")
		}
		renamed[Fold(s.Columns.Names[from])] = true
	}
	for _, name := range s.Columns.Ignore {
		if _, ok := s.labels[Fold(name)]; !ok && !renamed[Fold(name)] {
			return absent(name, "ignored")
		}
	}
	return nil
}

func number(text string) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil { // it may have a true minus sign, or full-width digits
		x, err = strconv.ParseFloat(strings.ReplaceAll(width.Narrow.String(text), "−", "-"), 64)
	}
	if err != nil || !(math.Abs(x) <= learn.MaxFeature) {
		return 0, fmt.Errorf("%.40q is not a number within ±%g", text, learn.MaxFeature)
	}
	return x, nil
}
