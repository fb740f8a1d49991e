package ndarray

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// storage is the entries of an array, in the order of its memory.
type storage interface {
	number(k int) float64
	text(k int) string
	// copyTo fills values with the entries start, start+step, and so on.
	copyTo(values []float64, start, step int)
}

type number interface {
	float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// view returns data as entries of type T, in place if it is aligned for them.
func view[T number](data []byte) []T {
	width := unsafe.Sizeof(T(0))
	start := unsafe.Pointer(unsafe.SliceData(data))
	count := len(data) / int(width)
	if count > 0 && uintptr(start)%width == 0 {
		return unsafe.Slice((*T)(start), count)
	}
	values := make([]T, count)
	copy(bytesOf(values), data)
	return values
}

func bytesOf[T number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

type numbers[T number] []T

func (s numbers[T]) number(k int) float64 { return float64(s[k]) }

func (s numbers[T]) text(k int) string {
	text := fmt.Sprint(s[k])
	if strings.Contains(text, "e+") && math.Abs(float64(s[k])) < 1e21 {
		return strconv.FormatFloat(float64(s[k]), 'f', -1, 64)
	}
	return text
}

func (s numbers[T]) copyTo(values []float64, start, step int) {
	for k := range values {
		values[k] = float64(s[start+k*step])
	}
}

// texts is strings of equal width, padded with zeros: bytes, or UTF-32 if wide is set.
type texts struct {
	data         []byte
	count, width int
	wide         bool
}

func (s texts) raw(k int) []byte { return s.data[k*s.width:][:s.width] }

func (s texts) text(k int) string {
	if s.wide {
		return strings.TrimRight(string(view[rune](s.raw(k))), "\x00")
	}
	return string(bytes.TrimRight(s.raw(k), "\x00"))
}

func (texts) number(int) float64 { return math.NaN() }

func (s texts) copyTo(values []float64, start, step int) { copyEach(s, values, start, step) }

func copyEach(s storage, values []float64, start, step int) {
	for k := range values {
		values[k] = s.number(start + k*step)
	}
}

// sparse is entries that are zero except at increasing positions.
type sparse struct {
	positions []int64
	values    storage
}

func (s sparse) number(k int) float64 {
	at, stored := slices.BinarySearch(s.positions, int64(k))
	if !stored {
		return 0
	}
	return s.values.number(at)
}

func (s sparse) text(k int) string { return numbers[float64]{s.number(k)}.text(0) }

func (s sparse) copyTo(values []float64, start, step int) { copyEach(s, values, start, step) }

// Sparse returns the array of the given shape that has the values at the positions, and zeros elsewhere. The
// positions are int64, count the entries in C order, and increase.
func Sparse(shape []int, positions, values Array) (Array, error) {
	at, isInt64 := positions.storage.(numbers[int64])
	total, err := Bytes("u1", shape)
	if err != nil {
		return values, err
	}
	valid := isInt64 && !values.IsText() && len(at) == Len(values.Shape)
	for k := 0; valid && k < len(at); k++ {
		valid = at[k] >= 0 && at[k] < int64(total) && (k == 0 || at[k-1] < at[k])
	}
	if !valid {
		return values, errors.New("the sparse matrix is damaged")
	}
	return Array{Name: values.Name, Shape: shape, Padded: values.Padded, strides: strides(shape, false), storage: sparse{at, values.storage}}, nil
}

// StoredLen returns the number of entries that are in memory.
func (a *Array) StoredLen() int {
	if s, isSparse := a.storage.(sparse); isSparse {
		return len(s.positions)
	}
	return Len(a.Shape)
}

// IsSparse reports whether the array stores only some of its entries.
func (a *Array) IsSparse() bool {
	_, is := a.storage.(sparse)
	return is
}

// Stores reports whether a sparse array stores an entry, which may be zero.
func (a *Array) Stores(index ...int) bool {
	_, stored := slices.BinarySearch(a.storage.(sparse).positions, int64(a.place(index...)))
	return stored
}

// Occupied yields the rows and columns of what a whole sparse matrix stores, or of the non-zero entries of a dense one.
func (a *Array) Occupied(yield func(i, j int) bool) {
	s, isSparse := a.storage.(sparse)
	for k := range a.StoredLen() {
		if isSparse {
			k = int(s.positions[k])
		}
		i, j := k/a.Shape[1], k%a.Shape[1]
		if (isSparse || a.At(i, j) != 0) && !yield(i, j) {
			return
		}
	}
}
