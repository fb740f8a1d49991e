package mrf

import (
	"fmt"
	"iter"
	"math"

	"mrfopt/internal/costs/exactsum"
)

// Constraint is a linear row over the indicators "node i has label a" and "pair e is an edge". The coefficients of the
// terms that hold must sum to a value from Min to Max. Terms on the same indicator add up.
type Constraint struct {
	// Name is optional. It appears in errors and conflicts.
	Name   string
	Labels []LabelTerm
	Edges  []EdgeTerm
	// A nil side has no limit, and at least one must be set, as in Max: new(1.0).
	Min, Max *float64
}

// LabelTerm counts if the node has the label.
type LabelTerm struct {
	Node, Label int
	Coefficient float64
}

// EdgeTerm counts if Problem.Pairs[Pair], which is optional or required, is chosen.
type EdgeTerm struct {
	Pair        int
	Coefficient float64
}

// Range returns Min and Max, with ±Inf for one that is missing.
func (c *Constraint) Range() (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if c.Min != nil {
		low = *c.Min
	}
	if c.Max != nil {
		high = *c.Max
	}
	return low, high
}

// ConstraintName returns what messages call constraint k: its place, and its name if it has one.
func (p *Problem) ConstraintName(k int) string {
	if name := p.Constraints[k].Name; name != "" {
		return fmt.Sprintf("constraints[%d] (%.60q)", k, name)
	}
	return at("constraints", k, "")
}

// NodesOf returns the nodes that the terms of a constraint name, with repeats.
func (p *Problem) NodesOf(c *Constraint) (nodes []int) {
	for _, term := range c.Labels {
		nodes = append(nodes, term.Node)
	}
	for _, term := range c.Edges {
		nodes = append(nodes, p.Pairs[term.Pair].I, p.Pairs[term.Pair].J)
	}
	return nodes
}

// Chosen marks the pairs that s has.
func (p *Problem) Chosen(s Solution) []bool {
	chosen := make([]bool, len(p.Pairs))
	for _, e := range s.Pairs {
		chosen[e] = true
	}
	return chosen
}

// RowRounding is the share of the sizes of its terms by which a sum may pass its range, so that 0.1 + 0.2 is at most 0.3.
const RowRounding = 1e-14

// Sum returns the row's value under some labels and chosen pairs, and whether it lies in the row's range.
func (c *Constraint) Sum(labels []int, chosen []bool) (value float64, met bool) {
	var sum exactsum.Sum
	slack := 0.0
	add := func(coefficient float64) {
		sum.Add(coefficient)
		slack += RowRounding * math.Abs(coefficient)
	}
	for _, term := range c.Labels {
		if labels[term.Node] == term.Label {
			add(term.Coefficient)
		}
	}
	for _, term := range c.Edges {
		if chosen[term.Pair] {
			add(term.Coefficient)
		}
	}
	low, high := c.Range()
	value = sum.Value()
	return value, low-slack <= value && value <= high+slack
}

// Broken yields the place and the value of each constraint that s breaks. Its labels and pairs must be those of p.
func (p *Problem) Broken(s Solution) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if len(p.Constraints) == 0 {
			return
		}
		chosen := p.Chosen(s)
		for k := range p.Constraints {
			if value, met := p.Constraints[k].Sum(s.Labels, chosen); !met && !yield(k, value) {
				return
			}
		}
	}
}

// ConstraintError returns the error for a field of constraint k, such as ".labels[2]".
func (p *Problem) ConstraintError(k int, field, cause string) *FieldError {
	if name := p.Constraints[k].Name; name != "" {
		cause += fmt.Sprintf(", in the constraint %.60q", name)
	}
	return &FieldError{at("constraints", k, field), cause}
}

func checkConstraints(p *Problem) *FieldError {
	for k := range p.Constraints {
		if field, cause := checkConstraint(p, &p.Constraints[k]); cause != "" {
			return p.ConstraintError(k, field, cause)
		}
	}
	return nil
}

func checkConstraint(p *Problem, c *Constraint) (field, cause string) {
	for t, term := range c.Labels {
		switch {
		case term.Node < 0 || term.Node >= len(p.Unary):
			return at(".labels", t, ""), p.noSuchNode(term.Node)
		case term.Label < 0 || term.Label >= len(p.Unary[term.Node]):
			return at(".labels", t, ""), fmt.Sprintf("node %d has no label %d", term.Node, term.Label)
		case !(math.Abs(term.Coefficient) <= MaxCost):
			return at(".labels", t, ""), "the coefficient " + badWeight(term.Coefficient)
		}
	}
	for t, term := range c.Edges {
		switch {
		case term.Pair < 0 || term.Pair >= len(p.Pairs) || p.Pairs[term.Pair].Fixed:
			return at(".edges", t, ""), fmt.Sprintf("pair %d is not an optional pair", term.Pair)
		case !(math.Abs(term.Coefficient) <= MaxCost):
			return at(".edges", t, ""), "the coefficient " + badWeight(term.Coefficient)
		}
	}
	switch low, high := c.Range(); {
	case c.Min == nil && c.Max == nil:
		return "", "it needs min, max or both"
	case !(low <= high && low <= MaxCost && high >= -MaxCost):
		return "", fmt.Sprintf("no sum lies between min %g and max %g", low, high)
	}
	return "", ""
}
