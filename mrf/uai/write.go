package uai

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"mrfopt/internal/costs/factor"
	"mrfopt/mrf"
)

// On the linear scale, a cost beyond ±largestCost would leave the range of a float64, so its factor is written as up
// to maxRoots equal roots. A model whose costs all lie within ±smallestCost would lose most of their digits.
const (
	largestCost  = 700
	maxRoots     = 16
	smallestCost = 1e-6
	// maxPottsEntries limits the table that a Pⁿ Potts cost becomes.
	maxPottsEntries = 1 << 24
)

// ErrScale is wrapped by the refusal of costs that only the logarithmic scale can hold.
var ErrScale = errors.New("write logarithms instead, to a file named NAME.LG")

// Write writes p as a MARKOV model with the same energy for every labelling. It refuses, before writing anything,
// a problem with an optional pair, a port, a constraint, a large Pⁿ Potts clique, or costs that the scale would lose.
func Write(w io.Writer, p *mrf.Problem, scale Scale) error {
	terms, err := allTerms(p)
	if err == nil && scale == Linear {
		terms, err = takeRoots(terms)
	}
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	sizes := make([]int, len(p.Unary))
	for i, costs := range p.Unary {
		sizes[i] = len(costs)
	}
	count, list, _ := bytes.Cut(bytes.TrimSpace(appendCounted(nil, sizes)), []byte(" "))
	fmt.Fprintf(out, "MARKOV\n%s\n%s\n%d\n", count, list, len(terms))
	for _, t := range terms {
		_, _ = out.Write(appendCounted(out.AvailableBuffer(), t.Scope)) // Flush reports the error
	}
	for k := range terms {
		writeTable(out, &terms[k], scale)
	}
	return out.Flush()
}

// appendCounted appends a line with the length of a list and its entries.
func appendCounted(text []byte, numbers []int) []byte {
	text = strconv.AppendInt(text, int64(len(numbers)), 10)
	for _, number := range numbers {
		text = strconv.AppendInt(append(text, ' '), int64(number), 10)
	}
	return append(text, '\n')
}

// allTerms returns every cost of p as a table.
func allTerms(p *mrf.Problem) ([]factor.Term, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	e := slices.IndexFunc(p.Pairs, func(pair mrf.Pair) bool { return !pair.Fixed })
	if e >= 0 {
		return nil, fmt.Errorf("pairs[%d] is optional or required, and a UAI model has only fixed pairs", e)
	}
	if len(p.Constraints) > 0 {
		return nil, errors.New("the problem has constraints, and a UAI model has none")
	}
	if len(p.Ports) > 0 {
		return nil, fmt.Errorf("the problem has the port %.60q, and a UAI model has no degrees", p.Ports[0].Name)
	}
	var terms []factor.Term
	for i, costs := range p.Unary {
		terms = append(terms, factor.Term{Scope: []int{i}, Sizes: []int{len(costs)}, Table: costs, Weight: 1})
	}
	for _, t := range factor.Terms(p) {
		if t.Potts != nil && t.Labellings() > maxPottsEntries {
			return nil, fmt.Errorf("a Potts factor of %d nodes would be a table of %.4g entries; the limit is %d",
				len(t.Scope), t.Labellings(), maxPottsEntries)
		}
		terms = append(terms, t.Expanded())
	}
	return terms, nil
}

// takeRoots repeats each term whose values would underflow or overflow, with a share of its weight.
func takeRoots(terms []factor.Term) ([]factor.Term, error) {
	roots, overall := make([]factor.Term, 0, len(terms)), 0.0
	for _, t := range terms {
		largest := 0.0
		for cost := range t.Costs {
			if !math.IsInf(cost, 1) {
				largest = max(largest, math.Abs(cost))
			}
		}
		if largest > largestCost*maxRoots {
			return nil, fmt.Errorf("a cost of size %g has an exponential out of range: %w", largest, ErrScale)
		}
		count := max(1, math.Ceil(largest/largestCost))
		t.Weight, overall = t.Weight/count, max(overall, largest)
		for range int(count) {
			roots = append(roots, t)
		}
	}
	if overall > 0 && overall < smallestCost {
		return nil, fmt.Errorf("no cost exceeds %g, so the exponentials would round toward 1: %w", overall, ErrScale)
	}
	return roots, nil
}

func writeTable(out *bufio.Writer, t *factor.Term, scale Scale) {
	fmt.Fprintf(out, "\n%d\n", len(t.Table))
	row := t.Sizes[len(t.Sizes)-1]
	for index := range t.Table {
		value, separator := 0-t.Entry(index), byte(' ')
		if scale == Linear {
			value = math.Exp(value)
		}
		if (index+1)%row == 0 {
			separator = '\n'
		}
		text := append(out.AvailableBuffer(), "-inf"...)
		if !math.IsInf(value, -1) {
			text = strconv.AppendFloat(text[:0], value, 'g', -1, 64)
		}
		_, _ = out.Write(append(text, separator)) // Flush reports the error
	}
}
