// Package ndarray holds NumPy arrays in the type and the memory order in which they came, and reads and writes .npy.
package ndarray

import (
	"fmt"
	"slices"
	"strings"

	"mrfopt/internal/base/pages"
)

// Array is a named NumPy array, or a view of part of one. An index along an axis of length 1 is broadcast.
type Array struct {
	Name  string
	Shape []int
	// Unordered says that the order along the first axis is arbitrary, as that of a Python set is.
	Unordered bool
	// Padded says that a sparse array's stored zeros may only fill its blocks or diagonals.
	Padded  bool
	strides []int // in entries
	offset  int
	storage storage
}

// Len returns the number of entries in an array of the given shape.
func Len(shape []int) int {
	count := 1
	for _, length := range shape {
		count *= length
	}
	return count
}

// ShapeText writes a shape as Python does.
func ShapeText(shape []int) string {
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	if len(shape) == 1 {
		text += ","
	}
	return "(" + text + ")"
}

func strides(shape []int, fortran bool) []int {
	steps, step := make([]int, len(shape)), 1
	for k := range shape {
		if !fortran {
			k = len(shape) - 1 - k
		}
		steps[k], step = step, step*shape[k]
	}
	return steps
}

// Sub returns a[k].
func (a Array) Sub(k int) Array {
	a.offset = a.place(k)
	a.Shape, a.strides = a.Shape[1:], a.strides[1:]
	return a
}

// WithAxis returns a with a new axis of length 1 at the given place.
func (a Array) WithAxis(axis int) Array {
	rank, one := len(a.Shape)+1, []int{1}
	both := slices.Concat(a.Shape[:axis], one, a.Shape[axis:], a.strides[:axis], one, a.strides[axis:])
	a.Shape, a.strides = both[:rank:rank], both[rank:]
	return a
}

// place returns the position of an entry in the storage.
func (a *Array) place(index ...int) int {
	place := a.offset
	for axis, k := range index {
		if a.Shape[axis] > 1 {
			place += k * a.strides[axis]
		}
	}
	return place
}

// IsText reports whether the entries are strings.
func (a *Array) IsText() bool {
	_, is := a.storage.(texts)
	return is
}

// IsBool reports whether the entries are true and false.
func (a *Array) IsBool() bool {
	_, is := a.storage.(booleans)
	return is
}

// At returns an entry of an array of numbers.
func (a *Array) At(index ...int) float64 { return a.storage.number(a.place(index...)) }

// Text returns an entry as text. A whole number has all its digits, whatever its type.
func (a *Array) Text(index ...int) string { return a.storage.text(a.place(index...)) }

// Floats returns a copy of the entries, the last axis changing fastest.
func (a *Array) Floats() []float64 {
	values := pages.Make[float64](Len(a.Shape))
	if len(values) > 0 {
		a.copyTo(values, 0, a.offset)
	}
	return values
}

// SharedFloats is Floats, but returns the array's own memory if that has the right type and order.
func (a Array) SharedFloats() []float64 {
	values, isFloat64 := a.storage.(numbers[float64])
	if !isFloat64 || !a.contiguousFrom(0) {
		return a.Floats()
	}
	return slices.Clip(values[a.offset:][:Len(a.Shape)])
}

// contiguousFrom reports whether the axes from the given one on lie in C order with no gaps.
func (a *Array) contiguousFrom(first int) bool {
	step := 1
	for axis := len(a.Shape) - 1; axis >= first; axis-- {
		if a.Shape[axis] > 1 && a.strides[axis] != step {
			return false
		}
		step *= a.Shape[axis]
	}
	return true
}

// copyTo fills values with the block of the axes from the given one on, whose first entry is stored at start.
func (a *Array) copyTo(values []float64, axis, start int) {
	switch {
	case a.contiguousFrom(axis):
		a.storage.copyTo(values, start, 1)
	case axis == len(a.Shape)-1:
		a.storage.copyTo(values, start, a.strides[axis])
	default:
		size := len(values) / a.Shape[axis]
		for k := range a.Shape[axis] {
			a.copyTo(values[k*size:][:size], axis+1, start+k*a.strides[axis])
		}
	}
}

// Encode replaces each string of an array by its code. It asks for the code of each distinct string once.
func (a Array) Encode(code func(text string) (uint8, error)) (Array, error) {
	words, _ := a.storage.(texts)
	codes, known := make(numbers[uint8], words.count), map[string]uint8{}
	for k := range codes {
		c, met := known[string(words.raw(k))]
		if !met {
			var err error
			c, err = code(words.text(k))
			if err != nil {
				return a, err
			}
			known[string(words.raw(k))] = c
		}
		codes[k] = c
	}
	a.storage = codes
	return a, nil
}
