package data

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"
)

// records splits the lines of a table into cells.
type records struct {
	separator rune
	// line is the number of the line on which the last record began, and above counts the lines before the text.
	line, above int
	// quoted reads text in which quotes may enclose separators and line breaks. If it is nil, rest is the unread text.
	quoted *csv.Reader
	rest   string
	cells  []string
}

func newCSVReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.ReuseRecord, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return r
}

// newRecords reads the text below a header of the given width. If every line is plain, no quote hides a separator or a
// line break, and so a stray one, as in `5" tall`, is only a character.
func newRecords(text string, separator rune, width, above int) *records {
	r := &records{separator: separator, line: above, above: above, rest: text}
	for line := range strings.Lines(text) {
		if !isPlain(line, string(separator), width) {
			r.quoted = newCSVReader(text, separator)
			break
		}
	}
	return r
}

// isPlain reports whether a line can be cut at every separator. Only TSV, in which tagged text is commonly written
// without any quoting, may have a cell that opens a quote and does not close it.
func isPlain(line, separator string, width int) bool {
	switch {
	case strings.TrimSpace(line) == "" || isComment(line):
		return separator != " "
	case separator == " " || strings.Count(line, separator) != width-1:
		return false
	}
	return separator == "\t" || strings.Count(line, `"`)%2 == 0 || !strings.Contains(separator+line, separator+`"`)
}

func isComment(line string) bool { return line == "#" || strings.HasPrefix(line, "# ") }

// read returns the cells of the next record without their outer spaces, or nil at the end. The next call reuses the slice.
func (r *records) read() ([]string, error) {
	if r.quoted != nil {
		return r.readQuoted()
	}
	if r.rest == "" {
		return nil, nil
	}
	line, rest, _ := strings.Cut(r.rest, "\n")
	r.rest = rest
	r.line++
	r.cells = r.cells[:0]
	for cell := range strings.SplitSeq(line, string(r.separator)) {
		r.cells = append(r.cells, unquote(strings.TrimSpace(cell)))
	}
	return r.cells, nil
}

func unquote(cell string) string {
	if len(cell) < 2 || cell[0] != '"' || cell[len(cell)-1] != '"' {
		return cell
	}
	return strings.TrimSpace(strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`))
}

func (r *records) readQuoted() ([]string, error) {
	cells, err := r.quoted.Read()
	if fault, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fmt.Errorf("line %d: %w", r.above+fault.StartLine, fault.Err)
	}
	if cells == nil { // reading a string cannot fail in any other way than by its end
		return nil, nil
	}
	line, _ := r.quoted.FieldPos(0)
	r.line = r.above + line
	for k, cell := range cells {
		cells[k] = strings.TrimSpace(cell)
	}
	return cells, nil
}

// filled returns the number of cells up to the last that is not empty.
func filled(cells []string) int {
	_, last, _ := lo.FindLastIndexOf(cells, lo.IsNotEmpty)
	return last + 1
}

// hasRowNames reports whether the text is as R writes it: each row starts with a name of its own, for which the header
// has no cell. Between commas the name must be in quotes, since a decimal comma would add a cell as well.
func hasRowNames(text string, separator rune, width int) bool {
	if separator == ',' && !strings.HasPrefix(text, `"`) {
		return false
	}
	r, names := newRecords(text, separator, width+1, 0), map[string]bool{}
	for {
		cells, _ := r.read() // a fault is reported when the rows are read
		switch {
		case cells == nil:
			return len(names) > 1
		case filled(cells) == 0:
			continue
		case len(cells) != width+1 || names[cells[0]] || len(names) == 0 && filled(cells) <= width:
			return false
		}
		names[cells[0]] = true
	}
}
