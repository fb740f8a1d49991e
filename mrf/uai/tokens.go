package uai

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"mrfopt/internal/exchange/files"
)

// tokens splits a file at white space, and skips comments from '#' to the end of the line.
// After the first fault it gives nothing more.
type tokens struct {
	name, text string
	at         int
	err        error
}

func readTokens(r io.Reader, name string) (*tokens, error) {
	var text strings.Builder
	if _, err := io.Copy(doubling{&text}, io.LimitReader(files.NewText(r), maxText+1)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, files.Cause(err))
	}
	if int64(text.Len()) > maxText {
		return nil, fmt.Errorf("%s: the text is longer than %d GiB", name, maxText>>30)
	}
	return &tokens{name: name, text: text.String()}, nil
}

// doubling grows its text twofold, where plain appending would copy a large file five times over.
type doubling struct{ text *strings.Builder }

func (d doubling) Write(p []byte) (int, error) {
	d.text.Grow(len(p))
	return d.text.Write(p)
}

// next returns the next token, which is empty at the end.
func (t *tokens) next() string {
	text, at := t.text, t.at
	for at < len(text) && (text[at] <= ' ' || text[at] == '#') {
		inComment := text[at] == '#'
		at++
		for inComment && at < len(text) && text[at] != '\r' && text[at] != '\n' {
			at++
		}
	}
	start := at
	for at < len(text) && text[at] > ' ' {
		at++
	}
	t.at = at
	return text[start:at]
}

// skip passes up to count tokens, and returns how many there were.
func (t *tokens) skip(count int) int {
	for k := range count {
		if t.next() == "" {
			return k
		}
	}
	return count
}

// room returns at least the number of tokens left.
func (t *tokens) room() int { return (len(t.text) - t.at + 1) / 2 }

// fail records a fault at the latest token, unless there is one already.
func (t *tokens) fail(format string, args ...any) {
	if t.err == nil {
		read := strings.TrimRight(t.text[:t.at], " \t\r\n")
		line := 1 + max(strings.Count(read, "\n"), strings.Count(read, "\r"))
		t.err, t.at = fmt.Errorf("%s: line %d: %s", t.name, line, fmt.Sprintf(format, args...)), len(t.text)
	}
}

// whole reads a number from low to high, and gives low after a fault. A %d in what stands for index.
func (t *tokens) whole(low, high int, what string, index int) int {
	token := t.next()
	value, err := strconv.Atoi(strings.TrimSuffix(token, ".0"))
	if err == nil && low <= value && value <= high {
		return value
	}
	what = strings.Replace(what, "%d", strconv.Itoa(index), 1)
	if token == "" {
		t.fail("the file is cut off: it ends before %s", what)
	} else {
		t.fail("%s is %.40q; expected a whole number from %d to %d", what, token, low, high)
	}
	return low
}

// count reads the length of a list, which the rest of the file must have room for.
func (t *tokens) count(high int, what string, index int) int {
	count := t.whole(0, high, what, index)
	if count > t.room() {
		t.fail("%s is %d, more than the rest of the file holds: it is cut off, or the number is wrong",
			strings.Replace(what, "%d", strconv.Itoa(index), 1), count)
		return 0
	}
	return count
}
