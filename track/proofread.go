package track

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"mrfopt/infer"
	"mrfopt/internal/base/disjoint"
	"mrfopt/mrf"
)

// Doubt is a chosen link that could be otherwise.
type Doubt struct {
	Link Link
	// Margin is how much more the best tracks without it cost.
	Margin float64
	// Rival is a link that those tracks have at one of its ends, or nil if they have none.
	Rival *Link
}

// Doubts returns up to count links, the least sure first. Only margins that are known exactly are ranked. unsettled
// counts the links whose margins the time limit left as bounds, and which may belong among them.
func (t *Tracks) Doubts(ctx context.Context, count int, settings infer.Settings) (doubts []Doubt, unsettled int, err error) {
	g, answer := t.graph, mrf.Solution{Labels: t.Result.Labels, Pairs: t.Result.Chosen}
	settings.EdgeMarginals, settings.Initial = true, &answer
	result, err := g.solve(ctx, settings)
	if err != nil {
		return nil, 0, err
	}
	var bounds []float64
	for _, e := range answer.Pairs {
		if without := result.EdgeMarginals[e].Without; !without.Exact() {
			bounds = append(bounds, without.Lower-t.Result.Energy)
		} else if without.Upper < inf {
			doubts = append(doubts, Doubt{Link: g.Links[e], Margin: without.Upper - t.Result.Energy})
		}
	}
	slices.SortStableFunc(doubts, func(x, y Doubt) int { return cmp.Compare(x.Margin, y.Margin) })
	doubts = doubts[:min(max(count, 0), len(doubts))]
	unsettled = lo.CountBy(bounds, func(bound float64) bool { return len(doubts) < count || count > 0 && bound < doubts[count-1].Margin })
	// The best tracks with the rival are those without the link, so the two have one margin.
	const tie = 1e-11
	others := map[[2]int32][]int{}
	for e, l := range g.Links {
		if _, chosen := slices.BinarySearch(answer.Pairs, e); !chosen {
			for _, port := range ports(l) {
				others[port] = append(others[port], e)
			}
		}
	}
	for k, d := range doubts {
		for _, e := range slices.Concat(others[ports(d.Link)[forward]], others[ports(d.Link)[backward]]) {
			with, rival := result.EdgeMarginals[e].With.Upper-t.Result.Energy, g.Links[e]
			if doubts[k].Rival == nil && max(with-d.Margin, d.Margin-with) <= tie*max(t.Result.Energy, -t.Result.Energy, 1) {
				doubts[k].Rival = &rival
			}
		}
	}
	return doubts, unsettled, nil
}

// ports returns the two places where a link attaches, each as a row and a direction.
func ports(l Link) [2][2]int32 { return [2][2]int32{{l.From, forward}, {l.To, backward}} }

// Correct returns the best tracks that have the links in join and lack those in cut. Earlier corrections still hold,
// unless these reverse them. A link that was no candidate costs nothing.
func (t *Tracks) Correct(ctx context.Context, join, cut []Link, settings infer.Settings) (*Tracks, error) {
	began, g := time.Now(), *t.graph
	g.Links, g.Verdicts = slices.Clone(g.Links), map[[2]int32]bool{}
	for k, l := range slices.Concat(join, cut) {
		l, err := orient(Link{From: l.From, To: l.To}, t.frame)
		if err != nil {
			return nil, err
		}
		if required, met := g.Verdicts[[2]int32{l.From, l.To}]; met && required != (k < len(join)) {
			return nil, fmt.Errorf("rows %d and %d are to be both linked and cut", l.From, l.To)
		}
		g.Verdicts[[2]int32{l.From, l.To}] = k < len(join)
		if e, found := slices.BinarySearchFunc(g.Links, l, byEnds); !found {
			g.Links = slices.Insert(g.Links, e, l)
		}
	}
	fresh := g.Verdicts
	g.Verdicts = lo.Assign(t.graph.Verdicts, fresh)
	if err := g.checkVerdicts(); err != nil {
		return nil, err
	}
	result, err := g.solveAgain(ctx, t, g.connectedTo(fresh), settings)
	if errors.Is(err, errInfeasible) {
		err = fmt.Errorf("the corrections of the rows %v cannot hold: %w that have them", slices.SortedFunc(maps.Keys(fresh), byRows), err)
	}
	if err != nil {
		return nil, err
	}
	result.Elapsed = time.Since(began)
	return newTracks(&g, t.frame, result, t.Estimates), nil
}

func byRows(x, y [2]int32) int { return slices.Compare(x[:], y[:]) }

// checkVerdicts reports required links that are too many for a detection, or that keep two rivals.
func (g *graph) checkVerdicts() error {
	partners := map[[2]int32][]int32{}
	for _, two := range slices.SortedFunc(maps.Keys(g.Verdicts), byRows) {
		for direction := 0; direction < 2 && g.Verdicts[two]; direction++ {
			port, fork := [2]int32{two[direction], int32(direction)}, divide+direction
			partners[port] = append(partners[port], two[1-direction])
			if own := partners[port]; len(own) > 2 {
				return fmt.Errorf("row %d cannot be linked to more than two of the rows %v", port[0], own)
			} else if len(own) > 1 && g.Nodes[fork] == nil {
				return fmt.Errorf("row %d cannot be linked to both of the rows %v, since tracks may not %s", port[0], own, kindNames[fork])
			}
		}
	}
	isLinked := func(i int32) bool {
		return partners[[2]int32{i, forward}] != nil || partners[[2]int32{i, backward}] != nil
	}
	for _, two := range g.Rivals {
		if isLinked(two[0]) && isLinked(two[1]) {
			return fmt.Errorf("rows %d and %d are rivals, so only one of them can be linked", two[0], two[1])
		}
	}
	return nil
}

// connectedTo returns the rows of the components that hold some links.
func (g *graph) connectedTo(links map[[2]int32]bool) []int32 {
	count := len(g.Nodes[use])
	components := disjoint.New(count + 1)
	for _, l := range g.Links {
		components.Join(int(l.From), int(l.To))
	}
	for _, two := range g.Rivals {
		components.Join(int(two[0]), int(two[1]))
	}
	for two := range links {
		components.Join(int(two[0]), count)
	}
	return lo.Filter(lo.RangeFrom[int32](0, count), func(i int32, _ int) bool { return components.Find(int(i)) == components.Find(count) })
}

// solveAgain solves the components that have changed, whose rows are given. The others keep their part of an earlier
// result. That part lies no further above its optimum than the whole did, so the two gaps add up to a proof.
func (g *graph) solveAgain(ctx context.Context, earlier *Tracks, rows []int32, settings infer.Settings) (mrf.Result, error) {
	result := earlier.Result
	if len(rows) == 0 {
		return result, nil
	}
	part, edges := g.part(rows)
	own, err := part.solve(ctx, settings)
	if err != nil {
		return result, err
	}
	answer := mrf.Solution{Labels: slices.Clone(result.Labels), Pairs: gather(edges, own.Chosen)}
	for k, i := range rows {
		answer.Labels[i] = own.Labels[k]
	}
	for _, l := range earlier.Links {
		if _, changed := slices.BinarySearch(rows, l.From); !changed {
			e, _ := slices.BinarySearchFunc(g.Links, l, byEnds)
			answer.Pairs = append(answer.Pairs, e)
		}
	}
	slices.Sort(answer.Pairs)
	p, slack := g.problem(), (result.Energy-result.LowerBound)+(own.Energy-own.LowerBound)
	p.SetAnswer(&result, answer)
	result.Energy, err = p.Energy(answer)
	result.LowerBound, result.Gap, result.Status = result.Energy-slack, 0, mrf.Optimal
	if slack > 0 {
		result.Gap = p.Gap(result.Energy, result.LowerBound)
	}
	if own.Status != mrf.Optimal {
		result.Stop = own.Stop
	}
	if result.Gap > mrf.Tolerance {
		result.Status = mrf.Feasible
	}
	return result, err
}

// Changes returns the links that the tracks have and earlier ones lacked, and the other way round.
func (t *Tracks) Changes(earlier *Tracks) (added, removed []Link) {
	only := func(these, those []Link) []Link {
		return slices.DeleteFunc(slices.Clone(these), func(l Link) bool {
			_, shared := slices.BinarySearchFunc(those, l, byEnds)
			return shared
		})
	}
	return only(t.Links, earlier.Links), only(earlier.Links, t.Links)
}

// snapshot is all that Tracks are made of.
type snapshot struct {
	Graph     *graph
	Frame     []float64
	Result    mrf.Result
	Estimates Estimates
}

// MarshalBinary returns the tracks in a form that another process of the same release can go on correcting.
func (t *Tracks) MarshalBinary() ([]byte, error) {
	var saved bytes.Buffer
	err := gob.NewEncoder(&saved).Encode(snapshot{t.graph, t.frame, t.Result, t.Estimates})
	return saved.Bytes(), err
}

// UnmarshalBinary reads what MarshalBinary returned.
func (t *Tracks) UnmarshalBinary(saved []byte) error {
	var s snapshot
	if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(&s); err != nil {
		return err
	}
	*t = *newTracks(s.Graph, s.Frame, s.Result, s.Estimates)
	return nil
}
