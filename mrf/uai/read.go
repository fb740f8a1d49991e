// Package uai reads and writes the files of the UAI inference competitions: models, evidence and solutions.
//
// A model is a product of factors. Its energy is minus the sum of their natural logarithms, so a zero forbids.
package uai

import (
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

// Limits on a file.
const (
	maxText    int64 = 8 << 30 // bytes
	maxEntries       = 1 << 28 // in one table
	// freeLabels is how many labels all variables together may have. A longer file may have one for each byte.
	freeLabels = 1 << 24
)

// Scale says what the numbers in a model's tables are.
type Scale int

// The scales.
const (
	Linear      Scale = iota // the factors' values, as in a .uai file
	Logarithmic              // their natural logarithms, as in a .LG file
)

// ScaleOf returns the scale that a file's name implies.
func ScaleOf(path string) Scale {
	if files.Ext(path) == ".lg" {
		return Logarithmic
	}
	return Linear
}

// Read reads a MARKOV or BAYES model, which may be compressed with gzip. Errors call the stream name.
// Factors of one variable become unary costs, and those of two become fixed pairs. Tables of equal text are shared.
func Read(r io.Reader, name string, scale Scale) (*mrf.Problem, error) {
	t, err := readTokens(r, name)
	if err != nil {
		return nil, err
	}
	m := modelReader{tokens: t, scale: scale, problem: new(mrf.Problem)}
	kind := t.next()
	if !strings.EqualFold(kind, "MARKOV") && !strings.EqualFold(kind, "BAYES") {
		t.fail("a UAI model starts with MARKOV or BAYES, not %.40q", kind)
	}
	m.readVariables()
	m.readTables(m.readScopes())
	extra := t.next()
	if extra != "" {
		t.fail("%.40q follows the last table; a count may be wrong", extra)
	}
	if t.err != nil {
		return nil, t.err
	}
	return m.problem, nil
}

type modelReader struct {
	*tokens
	scale   Scale
	problem *mrf.Problem
	// known has the tables read so far by their text, and paired the nodes that have a pair.
	known  map[string]*mrf.Table
	paired map[[2]int32]bool
}

func (m *modelReader) readVariables() {
	sizes, total := make([]int, m.count(mrf.MaxNodes, "the number of variables", 0)), 0
	for i := 0; i < len(sizes) && m.err == nil; i++ {
		sizes[i] = m.whole(1, mrf.MaxLabels, "the domain size of variable %d", i)
		total += sizes[i]
	}
	limit := max(freeLabels, len(m.text))
	if total > limit {
		m.fail("the variables have %d labels in all; the limit for a file of this length is %d", total, limit)
	}
	if m.err != nil {
		return
	}
	costs := make([]float64, total)
	m.problem.Unary = make([][]float64, len(sizes))
	for i, size := range sizes {
		m.problem.Unary[i], costs = costs[:size:size], costs[size:]
	}
}

func (m *modelReader) readScopes() [][]int {
	n := len(m.problem.Unary)
	count := m.count(mrf.MaxPairs, "the number of factors", 0)
	if n == 0 && count > 0 {
		m.fail("there are factors, but no variables")
	}
	scopes, lastFactor := make([][]int, 0, min(count, 1<<16)), make([]int, n)
	var store []int
	for f := 0; f < count && m.err == nil; f++ {
		arity, entries := m.count(n, "the number of variables of factor %d", f), 1.0
		if len(store) < arity {
			store = make([]int, max(arity, 1024))
		}
		scope := store[:arity:arity]
		store = store[arity:]
		for k := 0; k < arity && m.err == nil; k++ {
			i := m.whole(0, n-1, "a variable of factor %d", f)
			if lastFactor[i] == f+1 {
				m.fail("factor %d lists variable %d twice", f, i)
			}
			scope[k], lastFactor[i] = i, f+1
			entries *= float64(len(m.problem.Unary[i]))
		}
		if entries > maxEntries {
			m.fail("the table of factor %d would have %.4g entries; the limit is %d", f, entries, maxEntries)
		}
		scopes = append(scopes, scope)
	}
	return scopes
}

func (m *modelReader) readTables(scopes [][]int) {
	pairs := 0
	for _, scope := range scopes {
		if len(scope) == 2 {
			pairs++
		}
	}
	m.known, m.paired = make(map[string]*mrf.Table, min(len(scopes), 1<<10)), make(map[[2]int32]bool, pairs)
	m.problem.Pairs = slices.Grow(m.problem.Pairs, pairs)
	for f, scope := range scopes {
		entries := 1
		for _, i := range scope {
			entries *= len(m.problem.Unary[i])
		}
		declared := m.whole(0, math.MaxInt, "the size of the table of factor %d", f)
		if declared != entries {
			m.fail("the table of factor %d declares %d entries, but its variables have %d labellings", f, declared, entries)
		}
		start := m.at
		found := m.skip(entries)
		if found < entries {
			m.fail("the file is cut off: the table of factor %d has %d of its %d entries", f, found, entries)
		}
		if m.err != nil {
			return
		}
		if len(scope) < 2 {
			m.at = start
			m.addUnary(f, scope)
		} else {
			m.addTable(scope, m.table(f, start, entries))
		}
	}
}

// addUnary reads a factor of one variable, or a constant, which goes to the first variable.
func (m *modelReader) addUnary(f int, scope []int) {
	costs, cost := m.problem.Unary[0], 0.0
	if len(scope) == 1 {
		costs = m.problem.Unary[scope[0]]
	}
	for a := 0; a < len(costs) && m.err == nil; a++ {
		if a == 0 || len(scope) == 1 {
			cost = m.cost(m.next(), f)
		}
		costs[a] += cost
		if tooLarge(costs[a]) {
			m.fail("factor %d makes a cost too large", f)
		}
	}
}

func tooLarge(cost float64) bool { return math.Abs(cost) > mrf.MaxCost && !math.IsInf(cost, 1) }

// table returns the costs of the entries that have just been skipped from start.
func (m *modelReader) table(f, start, entries int) *mrf.Table {
	text := m.text[start:m.at]
	if table, ok := m.known[text]; ok {
		return table
	}
	table := &mrf.Table{Cost: make([]float64, entries)}
	m.known[text], m.at = table, start
	previous, cost := "", 0.0
	for k := 0; k < entries && m.err == nil; k++ {
		token := m.next()
		if token != previous {
			previous, cost = token, m.cost(token, f)
		}
		table.Cost[k] = cost
	}
	return table
}

func (m *modelReader) addTable(scope []int, table *mrf.Table) {
	p := m.problem
	ends := [2]int32{int32(min(scope[0], scope[1])), int32(max(scope[0], scope[1]))}
	if len(scope) > 2 || m.paired[ends] {
		p.Factors = append(p.Factors, mrf.Factor{Scope: scope, Cost: table.Cost})
		return
	}
	rows, cols := len(p.Unary[scope[0]]), len(p.Unary[scope[1]])
	if table.Rows != 0 && table.Rows != rows {
		table = &mrf.Table{Cost: table.Cost}
	}
	table.Rows, table.Cols, m.paired[ends] = rows, cols, true
	p.Pairs = append(p.Pairs, mrf.Pair{I: scope[0], J: scope[1], Cost: table.Times(1), Fixed: true})
}

// cost converts an entry of factor f.
func (m *modelReader) cost(token string, f int) float64 {
	value, err := strconv.ParseFloat(token, 64)
	cost := 0 - value
	switch {
	case err != nil && !errors.Is(err, strconv.ErrRange) || math.IsNaN(value):
		hint := ""
		if strings.Contains(token, ",") {
			hint = "; separate entries with spaces, and write decimals with a point"
		}
		m.fail("factor %d has the entry %.40q, which is not a number%s", f, token, hint)
	case m.scale == Logarithmic:
	case value < 0:
		m.fail("factor %d has the negative entry %.40s; a file of logarithms must be named NAME.LG", f, token)
	case value < 0x1p-1022 || err != nil:
		cost = -extremeLog(token, value)
	default:
		cost = 0 - math.Log(value)
	}
	if tooLarge(cost) {
		m.fail("factor %d has the entry %.40s, which is too large", f, token)
	}
	return cost
}

// extremeLog returns the logarithm of a number such as 1e-400, of which a float64 keeps only the given value.
func extremeLog(token string, value float64) float64 {
	digits, power, ok := strings.Cut(strings.ToLower(token), "e")
	if !ok {
		return math.Log(value)
	}
	mantissa, badMantissa := strconv.ParseFloat(digits, 64)
	exponent, badExponent := strconv.ParseFloat(power, 64)
	if badMantissa == nil && badExponent == nil && mantissa > 0 {
		return math.Log(mantissa) + exponent*math.Ln10
	}
	return math.Log(value)
}
