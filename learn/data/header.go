package data

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
)

const (
	// titleLines is how far down the header may be.
	titleLines = 50
	separators = ",\t;|"
)

// header is the record that names a table's columns.
type header struct {
	separator rune
	// names are in lower case, unlike spelled, and places gives the column of each.
	names, spelled []string
	places         map[string]int
	// line is the number of the header's first line, and body is the text below its last.
	line int
	body string
}

func columnName(cell string) string { return strings.ToLower(foldText(cell)) }

func (h *header) has(name string) bool {
	_, found := h.places[columnName(name)]
	return found && name != ""
}

// parseHeader reads the first record of the text. A quoted name may go on over several lines.
func parseHeader(text string, separator rune, line int) *header {
	r := newCSVReader(text, separator)
	cells, err := r.Read()
	if err != nil {
		first, _, _ := strings.Cut(text, "\n")
		r = newCSVReader(first, separator)
		r.LazyQuotes = true
		cells, _ = r.Read() // an empty line has no cells
	}
	h := &header{separator: separator, line: line, body: text[r.InputOffset():]}
	h.setNames(cells)
	return h
}

func (h *header) setNames(cells []string) {
	h.spelled, h.names = cells, lo.Map(cells, func(cell string, _ int) string { return columnName(cell) })
	h.places = lo.SliceToMapI(h.names, func(name string, k int) (string, int) { return name, k })
}

// score counts two for each wanted column. A header parted by spaces loses one, since a title may read like it.
func (h *header) score(wanted []string) int {
	return 2*lo.CountBy(wanted, h.has) - lo.Ternary(h.separator == ' ', 1, 0)
}

// findHeader returns the first record, under any separator, that has the most of the wanted columns. The "#" that
// numpy.savetxt puts before it is dropped.
func findHeader(text string, wanted []string) (*header, error) {
	hashWanted := slices.ContainsFunc(wanted, func(name string) bool { return strings.HasPrefix(name, "#") })
	best, bestScore := new(header), -2
	for number := 1; number <= titleLines && text != ""; number++ {
		if !hashWanted && strings.HasPrefix(text, "#") {
			text = strings.TrimLeft(text, "# ")
		}
		line, rest, _ := strings.Cut(text, "\n")
		candidates := separators
		if !strings.ContainsAny(line, separators) {
			candidates += " "
		}
		for _, separator := range candidates {
			if strings.Count(line, string(separator)) >= maxColumns {
				return nil, fmt.Errorf("line %d: it has more than %d columns", number, maxColumns)
			}
			h := parseHeader(text, separator, number)
			score := h.score(wanted)
			wider := len(h.places) > len(best.places) && (score == 0 || number == best.line)
			if line != "" && (score > bestScore || score == bestScore && wider) {
				best, bestScore = h, score
			}
		}
		text = rest
	}
	if len(best.names) == 0 || len(best.names) > maxColumns {
		return nil, fmt.Errorf("it has no header of 1 to %d columns", maxColumns)
	}
	return best, nil
}
