package conflict

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"mrfopt/mrf"
)

// mostFacts is the most nodes, terms and constraints that a reason describes.
const mostFacts = 12

// reason lists what the parts of a conflict demand.
func (s *search) reason(c *mrf.Conflict) string {
	var facts []string
	for _, k := range c.Constraints {
		facts = append(facts, s.ConstraintName(k)+" needs a sum of "+between(s.Constraints[k].Range()))
	}
	has, counts := make([]bool, len(s.Unary)), candidates(s.Problem, len(s.Ports))
	for _, i := range c.Nodes {
		has[i] = true
	}
	shared := counts // Without constraints, a limit on a degree matters only where another node of the conflict can press on it.
	if len(c.Constraints) == 0 && len(c.Nodes) > 1 {
		among := slices.DeleteFunc(slices.Clone(s.Pairs), func(pair mrf.Pair) bool { return !has[pair.I] || !has[pair.J] })
		shared = candidates(&mrf.Problem{Unary: s.Unary, Pairs: among}, len(s.Ports))
	}
	for _, i := range c.Nodes {
		if demands := s.demands(i, counts, shared); demands != nil {
			facts = append(facts, fmt.Sprintf("node %d %s", i, strings.Join(demands, " and ")))
		}
	}
	for e, pair := range s.Pairs {
		if pair.Required && s.binds(e, has) {
			facts = append(facts, fmt.Sprintf("the pair of nodes %d and %d is required", pair.I, pair.J))
		}
		if s.hard[e] && has[pair.I] && has[pair.J] {
			facts = append(facts, fmt.Sprintf("the pair of nodes %d and %d has infinite costs", pair.I, pair.J))
		}
	}
	for k := range s.Factors {
		if s.factorBinds(k, has) {
			facts = append(facts, fmt.Sprintf("factors[%d] has infinite costs", k))
		}
	}
	if len(facts) > mostFacts {
		facts = append(facts[:mostFacts], fmt.Sprintf("and %d more", len(facts)-mostFacts))
	}
	return "No answer meets all of this: " + strings.Join(facts, "; ") + "."
}

func between(low, high float64) string {
	switch {
	case low == high:
		return fmt.Sprintf("exactly %.15g", low)
	case math.IsInf(high, 1):
		return fmt.Sprintf("at least %.15g", low)
	case math.IsInf(low, -1):
		return fmt.Sprintf("at most %.15g", high)
	}
	return fmt.Sprintf("%.15g to %.15g", low, high)
}

// demands says which labels node i may have, and which degrees under those, where that rules anything out.
func (s *search) demands(i int, candidates, shared [][]int) (demands []string) {
	var labels []int
	var names []string
	for a, cost := range s.Unary[i] {
		if math.IsInf(cost, 1) {
			continue
		}
		labels, names = append(labels, a), append(names, strconv.Itoa(a))
		if len(s.Labels) > 0 {
			names[len(names)-1] = fmt.Sprintf("%.60q", s.Labels[a])
		}
	}
	switch {
	case len(labels) == 0:
		return []string{"has an infinite cost for every label"}
	case len(labels) < len(s.Unary[i]):
		demands = append(demands, fmt.Sprintf("must have the label %.200s", strings.Join(names, " or ")))
	}
	for id, counts := range candidates {
		port, where := s.Port(mrf.PortID(id)), ""
		if port.Name != "" {
			where = " at port " + port.Name
		}
		allowed := func(degree int) bool {
			return slices.ContainsFunc(labels, func(a int) bool { return !math.IsInf(port.At(i, a, degree), 1) })
		}
		least, most := 0, min(port.Limit(i), counts[i])
		for least <= port.Limit(i) && !allowed(least) {
			least++
		}
		for most > least && !allowed(most) {
			most--
		}
		needs := func(edges int, when string) string {
			return fmt.Sprintf("needs %s%s%s, where it has %s", english.Plural(edges, "edge", ""), where, when, english.Plural(counts[i], "candidate", ""))
		}
		fewest := make([]int, len(labels)) // the least degree under each label, or 0 if it has none
		for k, a := range labels {
			for degree := port.Limit(i); degree >= 0 && port.HasCosts(); degree-- {
				if !math.IsInf(port.At(i, a, degree), 1) {
					fewest[k] = degree
				}
			}
		}
		neediest := slices.Index(fewest, slices.Max(fewest))
		switch {
		case least > port.Limit(i):
			demands = append(demands, "is allowed no degree"+where)
		case least > 0:
			demands = append(demands, needs(least, ""))
		case shared[id][i] == 0 && len(labels) == 1, shared[id][i] == 0 && counts[i] > 0:
		case most < counts[i]:
			demands = append(demands, fmt.Sprintf("takes at most %s%s", english.Plural(most, "edge", ""), where))
		case fewest[neediest] > 0:
			demands = append(demands, needs(fewest[neediest], fmt.Sprintf(" under the label %s", names[neediest])))
		case port.HasCosts() && slices.ContainsFunc(labels, func(a int) bool { return math.IsInf(port.At(i, a, 0)+port.At(i, a, most), 1) }):
			demands = append(demands, "has its degree"+where+" tied to its label")
		}
	}
	return demands
}
