package mrfjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"mrfopt/internal/exchange/files"
)

// pieceSize is the length past which a record is cut into pieces.
const pieceSize = 256 << 10

// piece is a record, or a part of one that is made a JSON object by itself. A record is cut between two elements of
// a member's value: {"a":[1,2],"b":3} may become {"a":[1]} and {"":[2],"b":3}.
type piece struct {
	text []byte
	line int
	// more says that another piece follows, and unclosed that the record ends too soon.
	more, unclosed bool
	// inner says that the piece lies wholly inside the member that it continues.
	inner bool
	// tooDeep says that the piece nests deeper than maxNesting.
	tooDeep bool
	// key, if not empty, is the member that the piece continues, and index the number of its earlier elements.
	key   string
	index int
}

// splitter finds where records end by following only quotes and brackets, several times faster than decoding.
type splitter struct {
	source    *files.Text
	pieceSize int
	maxPiece  int   // in bytes
	err       error // from source, or a limit that was passed

	buffer     []byte
	start, pos int  // buffer[start:pos] is the scanned part of the current piece
	line       int  // of pos
	begun      bool // something other than white space has been met
	inArray    bool
	cutOff     bool // the stream has ended inside a record
	depth      int
	quoted     uint8 // quote inside a string, and otherwise 0
	container  byte  // the bracket that opened depth 2
	joined     []byte
}

// fill reads more text, keeping buffer[start:], and reports whether there was any.
func (s *splitter) fill() bool {
	const leastRead = 32 << 10
	if s.err == nil && len(s.buffer)-s.start > s.maxPiece {
		s.err = fmt.Errorf("one value is longer than the limit of %d MiB", s.maxPiece>>20)
	}
	if cap(s.buffer)-len(s.buffer) < leastRead && s.err == nil {
		s.buffer = s.buffer[:copy(s.buffer, s.buffer[s.start:])]
		s.start, s.pos = 0, s.pos-s.start
		s.buffer = slices.Grow(s.buffer, max(2*leastRead, min(len(s.buffer), s.maxPiece-len(s.buffer))))
	}
	n := 0
	for n == 0 && s.err == nil {
		n, s.err = s.source.Read(s.buffer[len(s.buffer):cap(s.buffer)])
	}
	s.buffer = s.buffer[:len(s.buffer)+n]
	return n > 0
}

// peek returns the byte at pos+ahead, or 0 past the end.
func (s *splitter) peek(ahead int) byte {
	for s.pos+ahead >= len(s.buffer) {
		if !s.fill() {
			return 0
		}
	}
	return s.buffer[s.pos+ahead]
}

// sees reports whether word stands at pos+ahead. It waits for no more input than it must.
func (s *splitter) sees(ahead int, word string) bool {
	for k := range len(word) {
		if s.peek(ahead+k) != word[k] {
			return false
		}
	}
	return true
}

const space = " \t\r\n"

// pastSpace returns the first offset from pos, not below ahead, that holds no white space.
func (s *splitter) pastSpace(ahead int) int {
	for c := s.peek(ahead); c == ' ' || c == '\t' || c == '\r' || c == '\n'; c = s.peek(ahead) {
		ahead++
	}
	return ahead
}

// first returns the first piece of the next record, which is valid until the next call.
func (s *splitter) first() (piece, error) {
	const byteOrderMark = "\xef\xbb\xbf" // left inside a stream by joining files
	s.source.Mark()
	for ; ; s.pos++ {
		s.start = s.pos
		c := s.peek(0)
		switch {
		case s.pos == len(s.buffer):
			if s.inArray && errors.Is(s.err, io.EOF) {
				return piece{}, errors.New("the array is cut off: its closing ] is missing")
			}
			return piece{}, s.err
		case c == '{':
			s.depth, s.begun = 0, true
			return s.scan()
		case c == '\n':
			s.line++
		case c == ' ' || c == '\t' || c == '\r' || c == ',':
		case s.sees(0, byteOrderMark):
			s.pos += len(byteOrderMark) - 1
		case c == ']' && s.inArray:
			s.inArray = false
		case c == '[' && !s.inArray && (s.sees(s.pastSpace(1), "{") || s.sees(s.pastSpace(1), "]")):
			s.inArray, s.begun = true, true
		case !s.begun && !s.jsonFollows():
			return piece{}, s.otherFormat()
		default:
			s.begun = true
			return s.strayText()
		}
	}
}

// strayText returns text that is no object: the rest of the line, with the indented lines after it.
func (s *splitter) strayText() (piece, error) {
	const shown = 64
	p := piece{line: s.line}
	for ; ; s.pos++ {
		c := s.peek(0)
		switch {
		case s.pos == len(s.buffer) && !errors.Is(s.err, io.EOF):
			return piece{}, s.err
		case s.pos == len(s.buffer), s.inArray && c == '{':
			return p, nil
		case c == 0:
			return piece{}, errors.New("this is binary data, not JSON text")
		case c == '\n':
			next := 1
			for s.peek(next) == ' ' || s.peek(next) == '\t' {
				next++
			}
			if s.sees(next, "{") || next == 1 && !s.sees(next, "}") && !s.sees(next, "]") {
				return p, nil
			}
			s.line++
		case len(p.text) < shown:
			p.text = append(p.text, c)
		}
		s.start = s.pos
	}
}

// next returns the piece after one that had more.
func (s *splitter) next() (piece, error) {
	s.start = s.pos
	s.joined = append(s.joined[:0], '{', '"', '"', ':', s.container)
	return s.scan()
}

// The classes of bytes. A quote only flips a bit, so that strings cost no mispredicted branches.
const (
	quote = 1 << iota
	structural
	comma
)

var classes = [256]uint8{
	'"': quote, ',': comma,
	'{': structural, '}': structural, '[': structural, ']': structural, '\n': structural, '\\': structural, 'I': structural,
}

// skipTo advances to the next byte in one of the wanted classes, and reports whether there is one.
func (s *splitter) skipTo(wanted uint8) bool {
	for {
		quoted := s.quoted
		for k, c := range s.buffer[s.pos:] {
			class := classes[c]
			if class&wanted != 0 {
				s.pos, s.quoted = s.pos+k, quoted
				return true
			}
			quoted ^= class & quote
		}
		s.pos, s.quoted = len(s.buffer), quoted
		if !s.fill() {
			return false
		}
	}
}

// scan advances to the end of the current piece.
func (s *splitter) scan() (piece, error) {
	p := piece{line: s.line, inner: s.depth > 0}
	if s.depth == 0 {
		s.joined, s.quoted = s.joined[:0], 0
	}
	for {
		var wanted uint8 = structural
		if s.depth == 2 && s.pos-s.start >= s.pieceSize {
			wanted |= comma
		}
		if !s.skipTo(wanted) {
			if !errors.Is(s.err, io.EOF) {
				return piece{}, s.err
			}
			p.unclosed, s.cutOff = true, true
			return s.take(p), nil
		}
		c := s.buffer[s.pos]
		s.pos++
		if s.quoted != 0 && c != '\n' {
			if c == '\\' && (s.sees(0, `"`) || s.sees(0, `\`)) {
				s.pos++
			}
			continue
		}
		switch c {
		case '{', '[':
			s.depth++
			if s.depth == 2 {
				s.container = c
			}
			p.tooDeep = p.tooDeep || s.depth > maxNesting
		case '}', ']':
			s.depth--
			if s.depth == 0 {
				return s.take(p), nil
			}
			p.inner = p.inner && s.depth > 1
		case '\n':
			s.quoted = 0 // a string that is never closed ends with its line
			s.line++
			if s.atProblemStart() {
				p.unclosed = true
				return s.take(p), nil
			}
		case 'I':
			// Python writes a bare Infinity, which JSON lacks. A number too large for a float stands in for it.
			if s.sees(0, "nfinity") {
				copy(s.buffer[s.pos-1:], "1e999999")
			}
		case ',':
			if !s.betweenElements() {
				continue // a stray comma is the decoder's to refuse
			}
			s.joined = append(append(s.joined, s.buffer[s.start:s.pos-1]...), closer(s.container), '}')
			p.text, p.more = s.joined, true
			return p, nil
		}
	}
}

// betweenElements reports whether the comma before pos has an element on each side.
func (s *splitter) betweenElements() bool {
	before := bytes.TrimRight(s.buffer[s.start:s.pos-1], space)
	return len(before) > 0 && before[len(before)-1] != s.container && !s.sees(s.pastSpace(0), string(closer(s.container)))
}

func closer(opener byte) byte { return opener + (']' - '[') }

// atProblemStart reports whether a line starts with a brace and a key that only a problem has. The record before such a
// line was cut off, and must not swallow it.
func (s *splitter) atProblemStart() bool {
	if s.peek(0) != '{' {
		return false
	}
	open := s.pastSpace(1)
	k := slices.IndexFunc(problemKeys, func(key string) bool { return s.sees(open, `"`+key+`"`) })
	if k < 0 {
		return false
	}
	valueAt := s.pastSpace(s.pastSpace(open+len(problemKeys[k])+2) + 1)
	value := s.peek(valueAt)
	before := bytes.TrimRight(s.buffer[s.start:s.pos], space+":")
	switch {
	case bytes.HasSuffix(before, []byte(`"tables"`)): // A table may bear any name,
		return value != '['
	case bytes.HasSuffix(before, []byte(`"ports"`)): // and so may a port.
		return value != '{'
	case problemKeys[k] == "ports": // A pair has this key too, with a list or null.
		return value == '{'
	case problemKeys[k] == "labels" && s.depth == 2: // A constraint has it, with null or a list of lists.
		first := s.peek(s.pastSpace(valueAt + 1))
		return value == '[' && first != '[' && first != ']'
	case problemKeys[k] == "max_degree": // So has a port, which follows its name in an object.
		return s.depth != 2 || s.container != '{'
	}
	return true
}

// take completes the last piece of a record.
func (s *splitter) take(p piece) piece {
	p.text = bytes.TrimRight(s.buffer[s.start:s.pos], space)
	if len(s.joined) > 0 {
		s.joined = append(s.joined, p.text...)
		p.text = s.joined
	}
	return p
}
