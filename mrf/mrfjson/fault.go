package mrfjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// fault is an error of the decoder. Its field grows as it returns through the enclosing values, so that valid input
// pays nothing for paths.
type fault struct {
	field, cause string
	// syntax says that the text is not JSON; piece.syntaxError then has the cause.
	syntax bool
}

func (f *fault) Error() string { return f.field + ": " + f.cause }

func faultf(format string, args ...any) error { return &fault{cause: fmt.Sprintf(format, args...)} }

// asFault returns the fault in err. Any other error comes from the tokenizer.
func asFault(err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	return &fault{syntax: true}
}

// inField places a fault, if there is one, under a key or an index in brackets.
func inField(step string, err error) error {
	if err == nil {
		return nil
	}
	f := asFault(err)
	if f.field != "" && f.field[0] != '[' {
		step += "."
	}
	f.field = step + f.field
	return f
}

func indexStep(index int) string { return "[" + strconv.Itoa(index) + "]" }

// checkObject refuses a piece that is no JSON object, or nests too deeply. wanted says what it should have been.
func (p piece) checkObject(wanted string) error {
	if len(p.text) == 0 || p.text[0] != '{' {
		return faultf("expected %s, which is a JSON object, found %.40q", wanted, p.text)
	}
	if p.tooDeep {
		return faultf("the nesting is deeper than the limit of %d", maxNesting)
	}
	return nil
}

// explain returns the place and the cause of an error that decoding the piece gave.
func (p piece) explain(err error) (line int, field, cause string) {
	f := asFault(err)
	if f.syntax {
		line, cause = p.syntaxError()
		return line, f.field, cause
	}
	line, _ = p.locate(f.field)
	return line, f.field, f.cause
}

// has reports whether the piece has a member with the given key.
func (p piece) has(key string) bool {
	_, matched := p.locate(key)
	return matched > 0
}

// syntaxError returns the line and the cause of the piece's first departure from JSON.
func (p piece) syntaxError() (line int, cause string) {
	invalid, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(p.text, new(json.RawMessage)))
	if !ok {
		return p.line, "invalid JSON"
	}
	at := max(int(invalid.Offset)-1, 0)
	line = p.line + bytes.Count(p.text[:at], []byte("\n"))
	word := strings.ToLower(string(p.text[max(at-1, 0):min(at+3, len(p.text))]))
	switch {
	case p.unclosed && at >= len(p.text)-1:
		return line, "the text is cut off, or a bracket or quote is not closed"
	case strings.Contains(word, "nan"):
		return line, `NaN is not a number; write "inf" for a cost that forbids, or null for a missing value`
	case strings.Contains(word, "inf"):
		return line, `infinity must be written "inf", in quotes`
	}
	return line, "invalid JSON: " + invalid.Error()
}

// locate returns the line of the value at a path such as "pairs[3].j", or else of the innermost value around it that
// the piece has, and how many bytes of the path lead there.
func (p piece) locate(path string) (line, matched int) {
	s := search{cursor: cursor{text: p.text}, path: "." + path}
	_ = s.within(0, p.key, p.index) // it ends with errFound, or at a fault that is being reported already
	return p.line + bytes.Count(p.text[:s.start], []byte("\n")), s.matched
}

var errFound = errors.New("found")

// search follows a path. The first matched bytes of that lead to the value at start.
type search struct {
	cursor
	path           string
	start, matched int
}

// within looks for path[done:] in the next value. The value's first member continues the key continued, if that is
// not empty, and the first list met starts at index.
func (s *search) within(done int, continued string, index int) error {
	if s.take('[') {
		return s.elements(&index, func() error { return s.try(done, indexStep(index)) })
	}
	return s.members(func(key []byte) error {
		step := "." + continued
		if continued == "" {
			return s.try(done, "."+string(key))
		}
		continued = ""
		if s.leads(done, step) {
			return s.within(done+len(step), "", index)
		}
		return s.skip()
	})
}

func (s *search) leads(done int, step string) bool {
	rest, ok := strings.CutPrefix(s.path[done:], step)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// try enters the next value if step leads on along the path, and skips it otherwise.
func (s *search) try(done int, step string) error {
	if !s.leads(done, step) {
		return s.skip()
	}
	s.peek()
	s.start, s.matched = s.at, done+len(step)
	return errors.Join(s.within(s.matched, "", 0), errFound)
}
