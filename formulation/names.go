package formulation

import (
	"context"
	"math"
	"regexp"
	"strconv"

	"mrfopt/internal/costs/factor"
	"mrfopt/mrf"
)

// Names has a name for each column and each row of a program. A name is a word and then the nodes and labels that it is
// about, joined by underscores: mu_3_1 is μ_3(1), and z_3_8 is the edge of nodes 3 and 8.
type Names struct{ Columns, Rows []string }

// Names returns the names of the form's program. Solving needs none, so they come from a second run of the builder.
func (f *Form) Names() Names {
	names := Names{make([]string, 0, len(f.Program.Cost)), make([]string, 0, f.Program.Rows.Len())}
	(&Form{problem: f.problem, kind: f.kind, room: f.room, names: &names}).build(context.Background())
	return names
}

// EdgeName returns the name of the column z of the pair of nodes i and j.
func EdgeName(i, j int) string { return join("z", i, j) }

func join(word string, indices ...int) string {
	name := append(make([]byte, 0, 64), word...)
	for _, index := range indices {
		name = strconv.AppendInt(append(name, '_'), int64(index), 10)
	}
	return string(name)
}

// nameColumn names the first column that has no name. The word must not start with e, which LP files read as an exponent.
func (f *Form) nameColumn(word string, indices ...int) {
	if f.names != nil {
		f.names.Columns = append(f.names.Columns, join(word, indices...))
	}
}

// nameRow names the first row that has no name.
func (f *Form) nameRow(word string, indices ...int) {
	if f.names != nil {
		f.names.Rows = append(f.names.Rows, join(word, indices...))
	}
}

// nameTerm names the columns and rows that a fixed pair or a factor has just added.
func (f *Form) nameTerm(word string, term *factor.Term) {
	if len(f.names.Columns) == len(f.Program.Cost) && len(f.names.Rows)+1 == f.Program.Rows.Len() && len(term.Scope) == 2 {
		f.nameRow(word + "_excludes")
		return
	}
	labels := make([]int, len(term.Scope))
	for index := range term.Table {
		for k, rest := len(labels)-1, index; k >= 0; k-- {
			labels[k], rest = rest%term.Sizes[k], rest/term.Sizes[k]
		}
		if !math.IsInf(term.Entry(index), 1) {
			f.nameColumn(word, labels...)
		}
	}
	for k, i := range term.Scope {
		for a := range term.Sizes[k] {
			f.nameRow(word+"_marginal", i, a)
		}
	}
	for k := 0; len(f.names.Columns) < len(f.Program.Cost); k++ {
		f.nameColumn(word+"_potts", k)
	}
	for k := 0; len(f.names.Rows) < f.Program.Rows.Len(); k++ {
		f.nameRow(word+"_mixed", k)
	}
}

var plainWord = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,30}$`)

// portSuffix returns what follows the word in the names of a port's rows and columns: its name, if every file format
// takes that, or else its number.
func portSuffix(p *mrf.Problem, id mrf.PortID) string {
	switch {
	case id == mrf.DefaultPort:
		return ""
	case plainWord.MatchString(p.Port(id).Name):
		return "_" + p.Port(id).Name
	}
	return join("_port", int(id))
}
