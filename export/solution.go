package export

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"mrfopt/internal/exchange/files"
)

const (
	// maxLine is the longest line of a solution file, and maxNotes is how much is kept of those that hold no column.
	maxLine, maxNotes = 1 << 16, 1 << 16
	// separators part the words of a line, in text and in XML.
	separators = " \t,;:=\"*<>/"
)

// ReadSolution reads the solution file of a solver, and calls set with the name of each column, in lower case, and its
// value. It returns the other lines, which may state a status. A column that is left out is 0.
//
// Cbc, SCIP, HiGHS, Gurobi, CPLEX and lp_solve all give a column a line, on which its value follows its name.
func ReadSolution(r io.Reader, isColumn func(name string) bool, set func(name string, value float64) error) (notes string, err error) {
	var kept strings.Builder
	lines := bufio.NewScanner(files.NewText(r))
	lines.Buffer(nil, maxLine)
	number := 1
	for ; lines.Scan(); number++ {
		line := strings.ToLower(strings.TrimSpace(lines.Text()))
		if strings.HasPrefix(strings.TrimPrefix(line, "# "), "dual ") && strings.Contains(line, "value") {
			break // The same names follow, with their reduced costs.
		}
		name, text := findColumn(line, isColumn)
		if name == "" {
			if kept.Len() < maxNotes {
				kept.WriteString(line + "\n")
			}
			continue
		}
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return "", fmt.Errorf("line %d: %s has the value %.20q, which is no finite number", number, name, text)
		}
		if err := set(name, value); err != nil {
			return "", fmt.Errorf("line %d: %w", number, err)
		}
	}
	if lines.Err() != nil {
		return "", fmt.Errorf("line %d: %w", number, lines.Err())
	}
	return kept.String(), nil
}

// findColumn returns the first word of the line that names a column, and the word that holds its value.
func findColumn(line string, isColumn func(string) bool) (name, value string) {
	skip := strings.HasPrefix(line, "<") // In XML the value comes after the attribute's name.
	for word := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		switch {
		case name == "" && isColumn(word):
			name = word
		case name != "" && skip:
			skip = word != "value"
		case name != "":
			return name, word
		}
	}
	return name, ""
}

// statusLine matches the status in the files of Cbc; of SCIP, HiGHS and others; and of CPLEX.
var statusLine = regexp.MustCompile(`(?m)^(.+) - objective value|^\W*(?:solution |model )?status\b[ :=\n]+(.+)|solutionstatusstring="(.*?)"`)

// StatusOf returns the words in which the notes of a solution file state a status, or "".
func StatusOf(notes string) string {
	match := statusLine.FindStringSubmatch(notes)
	return strings.Join(match[min(1, len(match)):], "")
}
