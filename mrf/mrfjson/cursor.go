package mrfjson

import (
	"errors"
	"math"
	"strconv"

	"github.com/go-faster/jx"
)

// cursor walks over JSON text in memory. A problem is nearly all short numbers and plain keys, which it checks and
// converts in one pass, where package jx would need two. It leaves everything else to that package.
type cursor struct {
	text []byte
	at   int
}

// errSyntax says that the text is not JSON. piece.syntaxError finds the cause.
var errSyntax = errors.New("invalid JSON")

// peek passes white space, and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		b := c.text[c.at]
		if b > ' ' || b != ' ' && b != '\n' && b != '\t' && b != '\r' {
			return b
		}
	}
	return 0
}

// take passes the next byte if it is b, and reports whether it was.
func (c *cursor) take(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.at++
	return true
}

// more passes the comma or the closing bracket after an element, and reports whether another follows.
func (c *cursor) more(closing byte) (bool, error) {
	b := c.peek()
	if b != ',' && b != closing {
		return false, errSyntax
	}
	c.at++
	return b == ',', nil
}

// members calls member with the key of each member of the object that is next. It must pass the value.
func (c *cursor) members(member func(key []byte) error) error {
	if !c.take('{') {
		return errSyntax
	}
	for more := !c.take('}'); more; {
		key, err := c.str()
		if err != nil || !c.take(':') {
			return errSyntax
		}
		if err := member(key); err != nil {
			return err
		}
		more, err = c.more('}')
		if err != nil {
			return err
		}
	}
	return nil
}

// elements calls element for each element of the list whose opening bracket has been passed. It counts them in *index.
func (c *cursor) elements(index *int, element func() error) (err error) {
	for more := !c.take(']'); more; *index++ {
		if err := element(); err != nil {
			return inField(indexStep(*index), err)
		}
		more, err = c.more(']')
	}
	return err
}

// raw passes any value, and returns its text.
func (c *cursor) raw() ([]byte, error) {
	c.peek()
	text, err := jx.DecodeBytes(c.text[c.at:]).Raw()
	c.at += len(text)
	return text, err
}

// skip passes any value.
func (c *cursor) skip() error {
	_, err := c.raw()
	return err
}

// word passes a literal such as true if it is next, and reports whether it was.
func (c *cursor) word(literal string) bool {
	if c.peek() != literal[0] || len(c.text)-c.at < len(literal) || string(c.text[c.at:][:len(literal)]) != literal {
		return false
	}
	c.at += len(literal)
	return true
}

// str passes a string, and returns its content.
func (c *cursor) str() ([]byte, error) {
	if c.peek() != '"' {
		return nil, errSyntax
	}
	content := c.text[c.at+1:]
	for k, b := range content {
		if b == '"' {
			c.at += k + 2
			return content[:k], nil
		}
		if b == '\\' || b < ' ' {
			break
		}
	}
	text, err := c.raw()
	if err != nil {
		return nil, err
	}
	return jx.DecodeBytes(text).StrBytes()
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func (c *cursor) atNumber() bool {
	b := c.peek()
	return isDigit(b) || b == '-'
}

var endsValue = [256]bool{',': true, ']': true, '}': true, ' ': true, '\t': true, '\r': true, '\n': true}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// number passes the number that atNumber has found. One too large for a float is infinite.
func (c *cursor) number() (float64, error) {
	text, sign := c.text[c.at:], 1.0
	first := 0
	if text[0] == '-' {
		first, sign = 1, -1
	}
	digits, point := appendDigits(0, text, first)
	end, decimals := point, 0
	if point < len(text) && text[point] == '.' {
		digits, end = appendDigits(digits, text, point+1)
		decimals = end - point - 1
	}
	whole := point - first
	if whole == 0 || whole > 1 && text[first] == '0' || end == point+1 {
		return 0, errSyntax
	}
	hasExponent := end < len(text) && (text[end] == 'e' || text[end] == 'E')
	if hasExponent {
		end++
		if end < len(text) && (text[end] == '+' || text[end] == '-') {
			end++
		}
		_, end = appendDigits(0, text, end)
	}
	c.at += end
	if end < len(text) && !endsValue[text[end]] {
		return 0, errSyntax // So the number is the faulty field, and not the list around it.
	}
	if !hasExponent && whole+decimals < len(powersOfTen) {
		// The digits and the power of ten are exact as floats, so their quotient is correctly rounded.
		return sign * float64(digits) / powersOfTen[decimals], nil
	}
	x, err := strconv.ParseFloat(string(text[:end]), 64)
	if math.IsInf(x, 0) {
		return x, nil
	}
	return x, err
}

// appendDigits returns x with the digits from text[at] on appended, which may overflow, and the place after them.
func appendDigits(x int64, text []byte, at int) (int64, int) {
	for ; at < len(text) && isDigit(text[at]); at++ {
		x = 10*x + int64(text[at]-'0')
	}
	return x, at
}
