package ndarray

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/x448/float16"
)

// foreignOrder starts the dtypes whose bytes are in the other order than this machine's. Those that start with
// nativeOrder are in its own.
var nativeOrder, foreignOrder = func() (string, string) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return "<", ">"
	}
	return ">", "<"
}()

// numeric makes the storage of each type of number from its bytes.
var numeric = map[string]func(data []byte) storage{
	"f2": halves, "f4": plain[float32], "f8": plain[float64], "b1": flags,
	"i1": plain[int8], "i2": plain[int16], "i4": plain[int32], "i8": plain[int64],
	"u1": plain[uint8], "u2": plain[uint16], "u4": plain[uint32], "u8": plain[uint64],
}

func plain[T number](data []byte) storage { return numbers[T](view[T](data)) }

func halves(data []byte) storage {
	values := make(numbers[float32], len(data)/2)
	for k, bits := range view[uint16](data) {
		values[k] = float16.Frombits(bits).Float32()
	}
	return values
}

func flags(data []byte) storage {
	for k, flag := range data {
		data[k] = min(flag, 1)
	}
	return booleans{data}
}

// booleans is numbers that are written as bool.
type booleans struct{ numbers[uint8] }

// parseType turns a dtype such as "<f8" into its kind, "f8", and the bytes of an entry.
func parseType(dtype string) (kind string, width int, err error) {
	kind = dtype
	if dtype != "" && strings.IndexByte("<>|=", dtype[0]) >= 0 { // the byte order
		kind = dtype[1:]
	}
	width, err = strconv.Atoi(kind[min(1, len(kind)):])
	switch {
	case err != nil || width < 0 || width > math.MaxInt32: // Strings that are all empty may have the width 0.
	case kind[0] == 'U':
		return "U", 4 * width, nil
	case kind[0] == 'S':
		return "S", width, nil
	case numeric[kind] != nil:
		return kind, width, nil
	}
	return "", 0, fmt.Errorf("its dtype '%.40s' is not supported; convert it with astype to float64, float32, float16, an integer type, bool or str", dtype)
}

// Bytes returns the size of the data of an array.
func Bytes(dtype string, shape []int) (int, error) {
	const maxAxes, maxBytes = 32, 1 << 53
	_, width, err := parseType(dtype)
	if err != nil {
		return 0, err
	}
	if len(shape) > maxAxes || slices.ContainsFunc(shape, func(length int) bool { return length < 0 }) {
		return 0, errors.New("its header is damaged")
	}
	size := float64(max(width, 1))
	for _, length := range shape {
		size *= float64(max(length, 1)) // An empty axis must not hide an overflow in the others.
	}
	if size > maxBytes {
		return 0, fmt.Errorf("the shape %s is too large", ShapeText(shape))
	}
	return width * Len(shape), nil
}

// New returns the array that NumPy describes by dtype and shape. It takes over data, which has the size that Bytes gives.
func New(name, dtype string, shape []int, fortran bool, data []byte) Array {
	kind, width, _ := parseType(dtype) // Bytes has accepted it.
	if strings.HasPrefix(dtype, foreignOrder) && kind != "S" {
		word := width
		if kind == "U" {
			word = 4
		}
		for entry := range slices.Chunk(data, word) {
			slices.Reverse(entry)
		}
	}
	a := Array{Name: name, Shape: shape, strides: strides(shape, fortran)}
	if kind == "U" || kind == "S" {
		a.storage = texts{data: data, count: Len(shape), width: width, wide: kind == "U"}
	} else {
		a.storage = numeric[kind](data)
	}
	return a
}

// Entry is a type of which Of makes arrays.
type Entry interface {
	float64 | int64 | uint64 | bool | string
}

// Of returns an array of the values, which are in C order. With no shape it is a scalar.
func Of[T Entry](name string, values []T, shape ...int) Array {
	a := Array{Name: name, Shape: shape, strides: strides(shape, false)}
	switch values := any(values).(type) {
	case []float64:
		a.storage = numbers[float64](values)
	case []int64:
		a.storage = numbers[int64](values)
	case []uint64:
		a.storage = numbers[uint64](values)
	case []bool:
		data := make([]byte, len(values))
		for k, value := range values {
			if value {
				data[k] = 1
			}
		}
		a.storage = booleans{data}
	case []string:
		a.storage = wideTexts(values)
	}
	return a
}

// OfInts is Of for integers, which become int64.
func OfInts[Int int | int32](name string, values []Int, shape ...int) Array {
	wide := make([]int64, len(values))
	for k, value := range values {
		wide[k] = int64(value)
	}
	return Of(name, wide, shape...)
}

func wideTexts(values []string) texts {
	longest := 1
	for _, value := range values {
		longest = max(longest, utf8.RuneCountInString(value))
	}
	characters := make([]rune, longest*len(values))
	for k, value := range values {
		copy(characters[k*longest:], []rune(value))
	}
	return texts{data: bytesOf(characters), count: len(values), width: 4 * longest, wide: true}
}

// Raw returns the dtype and the memory of an array that Of made, or of one of bytes.
func (a *Array) Raw() (dtype string, data []byte) {
	switch s := a.storage.(type) {
	case numbers[float64]:
		return nativeOrder + "f8", bytesOf(s)
	case numbers[int64]:
		return nativeOrder + "i8", bytesOf(s)
	case numbers[uint64]:
		return nativeOrder + "u8", bytesOf(s)
	case numbers[uint8]:
		return "|u1", s
	case booleans:
		return "|b1", s.numbers
	case texts:
		if !s.wide {
			return "|S" + strconv.Itoa(s.width), s.data
		}
		return nativeOrder + "U" + strconv.Itoa(s.width/4), s.data
	}
	return "", nil
}
