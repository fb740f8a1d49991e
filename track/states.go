package track

import (
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"mrfopt/learn/data"
)

// maxStates limits the states, since every link has a table of their pairs.
const maxStates = 32

// ScoreStates turns a column of names into Detections.States and StateScore. A name is taken to be a guess, drawn by the
// states' frequencies, one time in ten, and an empty one always.
func ScoreStates(seen []string) (states []string, scores [][]float64, err error) {
	const guessed = 0.1
	of, states := numberNames(seen)
	if len(states) == 0 || len(states) > maxStates {
		return nil, nil, fmt.Errorf("there are %d different states, and there must be 1 to %d", len(states), maxStates)
	}
	counts := lo.CountValues(of)
	for a := range states {
		column := slices.Repeat([]float64{guessed * float64(counts[a]) / float64(len(of)-counts[none])}, len(seen))
		for i, own := range of {
			switch own {
			case a:
				column[i] = min(column[i]+1-guessed, 1)
			case none:
				column[i] /= guessed
			}
		}
		scores = append(scores, column)
	}
	return states, scores, nil
}

// numberNames returns the place of each name among the different ones, or none for an empty one. Names compare as labels do.
func numberNames(names []string) (places []int, different []string) {
	places, folded, spelled := make([]int, len(names)), map[string]int{}, map[string]int{"": none}
	for i, name := range names {
		place, known := spelled[name]
		if !known {
			if place, known = folded[data.Fold(name)]; !known {
				place, different = len(different), append(different, name)
			}
			spelled[name], folded[data.Fold(name)] = place, place
		}
		places[i] = place
	}
	return places, different
}

// evidence returns each detection's cost of each of the named states, row by row: minus the logarithm of its odds against
// the likeliest.
func (d *Detections) evidence(names []string) ([]float64, error) {
	const leastChance = 1e-6
	places, all := numberNames(slices.Concat(names, d.States))
	if len(all) > len(names) || len(d.States) == 0 {
		return nil, fmt.Errorf("the detections have the states %q, but the model knows %q", d.States, names)
	}
	costs, logits := slices.Repeat([]float64{-math.Log(leastChance)}, len(d.Frame)*len(names)), areLogits(d.StateScore...)
	for i := range d.Frame {
		row := costs[i*len(names):][:len(names)]
		for k, a := range places[len(names):] {
			row[a] = -d.StateScore[k][i]
			if !logits {
				row[a] = -math.Log(max(-row[a], leastChance))
			}
		}
		floats.AddConst(-floats.Min(row), row)
	}
	return costs, nil
}

// The costs of n states stand in one list: the n × n transitions, then n each for a start, an end, a division and being
// a daughter, and last the weight of the evidence.
func transitionAt(n, a, b int) int { return a*n + b }
func eventAt(n, kind, a int) int   { return n*n + (kind-start)*n + a }
func daughterAt(n, a int) int      { return eventAt(n, divide+1, a) }
func evidenceAt(n int) int         { return daughterAt(n, n) }

// stateCostNames names the entries of that list.
func stateCostNames(states []string) (names []string) {
	for _, from := range states {
		for _, to := range states {
			names = append(names, from+">"+to)
		}
	}
	for _, kind := range []string{"start", "end", "divide", "daughter"} {
		for _, state := range states {
			names = append(names, kind+":"+state)
		}
	}
	return append(names, "evidence")[:min(len(states), 1)*(len(names)+1)]
}

// stateCounts counts the states of the detections of some tracks, and those of their transitions and events.
type stateCounts struct{ states, events []float64 }

// add counts the links of one video, given each detection's state.
func (c *stateCounts) add(m *movie, n int, states []int, links []Link) {
	if c.states == nil {
		c.states, c.events = slices.Repeat([]float64{1}, n), make([]float64, evidenceAt(n))
	}
	_, degrees := chainsOf(links, len(states))
	for _, l := range links {
		c.events[transitionAt(n, states[l.From], states[l.To])]++
		if degrees[forward][l.From] > 1 {
			c.events[daughterAt(n, states[l.To])]++
		}
	}
	for i, a := range states {
		out, in := degrees[forward][i], degrees[backward][i]
		if out+in == 0 {
			continue
		}
		c.states[a]++
		for kind, happens := range [merge]bool{start: in == 0 && !m.isLast(backward, int32(i)), end: out == 0 && !m.isLast(forward, int32(i)), divide: out > 1} {
			if happens {
				c.events[eventAt(n, kind, a)]++
			}
		}
	}
}

// costs returns minus the logarithm of how much more often each thing happens than the states' frequencies would have it.
// That makes the states of a track a hidden Markov chain. Each count is drawn toward chance by one made-up event.
func (c *stateCounts) costs() []float64 {
	n, total := len(c.states), floats.Sum(c.states)
	costs := append(slices.Clone(c.events), 1)
	for row := range slices.Chunk(costs[:len(c.events)], n) {
		events := floats.Sum(row)
		for a, count := range row {
			share := c.states[a] / total
			row[a] = -math.Log((count + share) / (events + 1) / share)
		}
	}
	return costs
}

// likeliest returns the state of each detection by its own evidence.
func likeliest(evidence []float64, n int) []int {
	return lo.Times(len(evidence)/n, func(i int) int { return floats.MinIdx(evidence[i*n:][:n]) })
}
