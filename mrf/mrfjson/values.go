package mrfjson

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// mismatch reports that the next value is not what was wanted.
func (d *decoder) mismatch(wanted string) error {
	found := map[byte]string{'[': "a list", '{': "an object"}[d.json.peek()]
	if found == "" {
		text, err := d.json.raw()
		if err != nil {
			return err
		}
		found = fmt.Sprintf("%.40s", text)
	}
	return faultf("expected %s, found %s", wanted, found)
}

// list calls element for each element of the next value, which must be a list. It counts them in *index.
func (d *decoder) list(wanted string, index *int, element func() error) error {
	if !d.json.take('[') {
		return d.mismatch(wanted)
	}
	return d.json.elements(index, element)
}

// keySet is a set of indices into a list of keys.
type keySet uint16

func (s keySet) has(key int) bool { return s&(1<<key) != 0 }

// object calls member with the index in keys of each member of the next value, which must be an object.
// It returns the keys that it met, and takes a member whose value is null to be absent.
func (d *decoder) object(keys []string, member func(key int) error) (seen keySet, err error) {
	if d.json.peek() != '{' {
		return 0, d.mismatch("an object")
	}
	err = d.json.members(func(name []byte) error {
		key, err := d.lookUpKey(keys, name, &seen)
		if key >= 0 {
			err = member(key)
		}
		if err != nil {
			return inField(fmt.Sprintf("%.60s", name), err)
		}
		return nil
	})
	return seen, err
}

// lookUpKey adds a member's key to seen and returns its index, or -1 if there is no value to decode.
func (d *decoder) lookUpKey(keys []string, name []byte, seen *keySet) (int, error) {
	for key := range keys {
		switch {
		case keys[key] != string(name):
			continue
		case seen.has(key):
			return -1, faultf("the key is given twice")
		case d.json.peek() == 'n' && d.json.word("null"):
			return -1, nil
		}
		*seen |= 1 << key
		return key, nil
	}
	return -1, unknownKey(keys, strings.ToLower(fmt.Sprintf("%.60s", name)))
}

func unknownKey(keys []string, name string) error {
	distance := func(key string) int { return levenshtein.ComputeDistance(key, name) }
	nearest := slices.MinFunc(keys, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(len(name), len(nearest))/2 {
		return faultf("unknown key; did you mean %q?", nearest)
	}
	return faultf("unknown key; the keys here are %s", strings.Join(keys, ", "))
}

// number decodes a JSON number. One too large for a float is infinite.
func (d *decoder) number(wanted string) (float64, error) {
	if !d.json.atNumber() {
		return 0, d.mismatch(wanted)
	}
	return d.json.number()
}

// cost decodes a number or a quoted infinity.
func (d *decoder) cost() (float64, error) {
	const wanted = `a number or "inf"`
	switch {
	case d.json.atNumber():
		return d.json.number()
	case d.json.word(`"inf"`):
		return math.Inf(1), nil
	case d.json.peek() != '"':
		return 0, d.mismatch(wanted)
	}
	text, err := d.json.str()
	if err != nil {
		return 0, err
	}
	switch strings.TrimPrefix(strings.ToLower(string(text)), "+") {
	case "inf", "infinity", ".inf", "∞":
		return math.Inf(1), nil
	case "-inf", "-infinity", "-.inf", "-∞":
		return math.Inf(-1), nil // validation explains why this is no cost
	}
	return 0, faultf("expected %s, found the string %.40q", wanted, text)
}

// costs appends a list of costs to d.floats and returns its length.
func (d *decoder) costs() (count int, err error) {
	err = d.list("a list of numbers", &count, d.appendCost)
	return count, err
}

func (d *decoder) appendCost() error {
	x, err := d.cost()
	d.floats = append(d.floats, x)
	return err
}

// integer decodes a whole number, however it is written.
func (d *decoder) integer() (int32, error) {
	x, err := d.number("a whole number")
	switch {
	case err != nil:
		return 0, err
	case math.Abs(x) > math.MaxInt32:
		return 0, faultf("%g is out of range", x)
	case x != float64(int32(x)):
		return 0, faultf("expected a whole number, found %g", x)
	}
	return int32(x), nil
}

// integers appends a list of whole numbers to *to.
func (d *decoder) integers(wanted string, index *int, to *[]int) error {
	return d.list(wanted, index, func() error {
		k, err := d.integer()
		*to = append(*to, int(k))
		return err
	})
}

func (d *decoder) boolean() (bool, error) {
	if d.json.word("true") {
		return true, nil
	}
	if d.json.word("false") {
		return false, nil
	}
	return false, d.mismatch("true or false")
}

// name decodes a string, or a number as its text. The bytes are valid until the piece changes.
func (d *decoder) name() ([]byte, error) {
	if d.json.peek() == '"' {
		return d.json.str()
	}
	start := d.json.at
	_, err := d.number("a string or a number")
	return d.json.text[start:d.json.at], err
}
