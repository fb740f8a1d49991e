// Package track links detections into tracks and lineages.
//
// It makes an ordinary mrf.Problem, with a node for each detection and an optional pair for each candidate link. The costs
// come from the data, in passes. Each pass fits a model of motion to the tracks so far, prices the links by it, and solves
// the problem of all detections anew, with longer gaps. The last problem and its proof are the result.
package track

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/samber/lo"

	"mrfopt/infer"
	"mrfopt/mrf"
)

const (
	// The first pass bridges gaps of up to firstGap steps, and each later one gapGrowth times more.
	firstGap, gapGrowth = 4, 4
	// Unless told, passes go on up to usualMaxGap while the new lengths give a link for every tracksPerBridge tracks.
	usualMaxGap, tracksPerBridge = 256, 10
	// They also go on, up to maxPasses, while each brings the surprise of a move down to this share.
	maxPasses, progress = 16, 0.7
	// maxRivalPairs limits the pairs within the sets of rivals.
	maxRivalPairs = 100_000_000
)

// Options controls tracking. The zero value follows objects that neither divide nor merge.
type Options struct {
	// Divide lets a detection have two successors, and Merge two predecessors.
	Divide, Merge bool
	// MaxGap is the most steps that a link may span; 1 allows no missed detection. MaxMove is the longest that it may be.
	// If they are zero, the data decides.
	MaxGap  int
	MaxMove float64
	// Links, if not nil, are the only candidates. If all their costs are NaN, those are estimated.
	Links []Link
	// Rivals lists sets of rows, of each of which at most one is kept.
	Rivals [][]int32
	// Costs replaces costs by name: use, start, end, divide and merge; "a>b" for a link from state a to state b; and
	// "start:a", "end:a" and "divide:a", which are added in state a. A state may be "*". +Inf forbids.
	Costs map[string]float64
	// Model, if not nil, has learned the costs. Its own Divide, Merge and MaxGap apply too.
	Model *Model
	// Solver is used in each pass.
	Solver infer.Settings
}

// Estimates says what was chosen from the data.
type Estimates struct {
	Passes int `json:"passes"`
	// Step is the difference between successive frames, and MaxGap is in steps.
	Step   float64 `json:"step"`
	MaxGap int     `json:"max_gap"`
	// Move is the usual move in a step along each axis; for boxes, in heights.
	Move []float64 `json:"move,omitempty"`
	// Costs has the median of each finite cost of Options.Costs, and of "link" over the chosen links.
	Costs map[string]float64 `json:"costs"`
}

// Tracks is the result of tracking. It does not change: a correction gives a new one.
type Tracks struct {
	Lineage
	// Links has the chosen links, and State each row's state, which is empty for clutter. It is nil if there are no states.
	Links []Link
	State []string
	// Result is the answer to Problem. Its proof is for the costs of the last pass.
	Result    mrf.Result
	Estimates Estimates

	graph *graph
	frame []float64
}

// Problem returns the problem of the last pass, with the corrections. Node i is row i.
func (t *Tracks) Problem() *mrf.Problem { return t.graph.problem() }

// String counts the tracks, the divisions and the clutter.
func (t *Tracks) String() string {
	return fmt.Sprintf("%d tracks, %d divisions, %d detections of clutter", slices.Max(t.Track), len(divisions(t.Links)), lo.Count(t.Track, 0))
}

func newTracks(g *graph, frame []float64, result mrf.Result, estimates Estimates) *Tracks {
	t := &Tracks{Links: gather(g.Links, result.Chosen), Result: result, Estimates: estimates, graph: g, frame: frame}
	t.Lineage = lineageOf(frame, t.Links, func(i int32) bool { return result.Labels[i] >= g.firstState() })
	if len(g.States) > 0 {
		t.State = gather(slices.Concat(make([]string, g.firstState()), g.States), result.Labels)
	}
	return t
}

// Run tracks the detections.
func Run(ctx context.Context, d *Detections, options Options) (*Tracks, error) {
	j, err := newJob(d, options)
	if err != nil {
		return nil, err
	}
	if err := j.findGraph(ctx); err != nil {
		return nil, err
	}
	t := newTracks(j.graph, d.Frame, j.result, Estimates{Passes: j.passes, Step: j.step, Costs: map[string]float64{}})
	j.report(t)
	return t, nil
}

// job is one run. pass, graph and result are the latest.
type job struct {
	Options
	*movie
	weights weights
	// blank has what the graphs of all passes share.
	blank  graph
	passes int
	pass   *pass
	graph  *graph
	result mrf.Result
}

func newJob(d *Detections, options Options) (*job, error) {
	if err := cmp.Or(d.check(), options.Solver.Check()); err != nil {
		return nil, err
	}
	j := &job{Options: options, movie: newMovie(d, cmp.Or(options.Solver.Workers, runtime.GOMAXPROCS(0))), weights: usualWeights(0)}
	j.blank = graph{Clutter: d.Score != nil || d.Cost != nil || len(j.Rivals) > 0, States: d.States}
	err := cmp.Or(j.adoptModel(), j.checkRivals(), j.checkLinks())
	switch {
	case err != nil:
	case j.MaxGap < 0 || !(j.MaxMove >= 0):
		err = errors.New("the longest gap and the longest move cannot be negative")
	case j.axes == 0 && !j.hasOwnCosts():
		err = errors.New("the detections have no places: give the columns x and y, or left, top, width and height, or name others")
	case len(j.blank.States) > 0:
		j.blank.Evidence, err = d.evidence(j.blank.States)
	}
	return j, err
}

func (j *job) hasOwnCosts() bool {
	return j.Links != nil && (len(j.Links) == 0 || !math.IsNaN(j.Links[0].Cost))
}

// checkRows reports a row that is not among so many.
func checkRows(what string, count int, rows ...int32) error {
	if k := slices.IndexFunc(rows, func(i int32) bool { return i < 0 || int(i) >= count }); k >= 0 {
		return fmt.Errorf("%s names row %d, but the rows are 0 to %d", what, rows[k], count-1)
	}
	return nil
}

// checkRivals lists the pairs of rivals.
func (j *job) checkRivals() error {
	var pairs []Link
	for _, set := range j.Rivals {
		if err := checkRows("a set of rivals", len(j.Frame), set...); err != nil {
			return err
		}
		if len(pairs)+len(set)*len(set)/2 > maxRivalPairs {
			return fmt.Errorf("the sets of rivals hold more than %d pairs", maxRivalPairs)
		}
		for k, i := range set {
			for _, other := range set[:k] {
				pairs = append(pairs, Link{From: min(i, other), To: max(i, other)})
			}
		}
	}
	for _, l := range distinct(len(j.Frame), pairs) {
		if j.frameOf[l.From] != j.frameOf[l.To] {
			return fmt.Errorf("rows %d and %d are rivals, but are in different frames", l.From, l.To)
		}
		if l.From != l.To {
			j.blank.Rivals = append(j.blank.Rivals, [2]int32{l.From, l.To})
		}
	}
	return nil
}

// orient returns a link with its earlier end first.
func orient(l Link, frame []float64) (Link, error) {
	if err := checkRows("a link", len(frame), l.From, l.To); err != nil {
		return l, err
	}
	if frame[l.From] > frame[l.To] {
		l.From, l.To = l.To, l.From
	} else if frame[l.From] == frame[l.To] {
		return l, fmt.Errorf("rows %d and %d cannot be linked: both are in frame %g", l.From, l.To, frame[l.From])
	}
	return l, nil
}

// checkLinks puts the user's links in order.
func (j *job) checkLinks() (err error) {
	j.Links = slices.Clone(j.Links)
	for e, l := range j.Links {
		if j.Links[e], err = orient(l, j.Frame); err != nil {
			return err
		}
		if math.IsNaN(l.Cost) == j.hasOwnCosts() || math.Abs(l.Cost) > mrf.MaxCost {
			return fmt.Errorf("the link of rows %d and %d has the cost %g; give every link a finite cost, or none", l.From, l.To, l.Cost)
		}
	}
	slices.SortFunc(j.Links, byEnds)
	for e := 1; e < len(j.Links); e++ {
		if l := j.Links[e]; byEnds(l, j.Links[e-1]) == 0 {
			return fmt.Errorf("the link of rows %d and %d is listed twice", l.From, l.To)
		}
	}
	return nil
}

// findGraph runs the passes. The states come last, since they take longer to solve, and are counted along the tracks.
func (j *job) findGraph(ctx context.Context) (err error) {
	if j.hasOwnCosts() {
		err = j.solve(ctx, j.ownGraph())
	} else {
		err = j.runPasses(ctx)
	}
	if err != nil || len(j.blank.States) == 0 {
		return err
	}
	g, n := j.graph, len(j.blank.States)
	seen := likeliest(j.blank.Evidence, n)
	costs := slices.Clone(j.weights[state])
	if j.Model == nil {
		var counts stateCounts
		counts.add(j.movie, n, seen, gather(g.Links, j.result.Chosen))
		costs = counts.costs()
	}
	if j.Links == nil {
		err = j.dropSettled(ctx)
	}
	g.States, g.Evidence, g.StateCosts, g.Daughters = j.blank.States, j.blank.Evidence, costs, make([][]int, len(seen))
	for i := 0; j.pass != nil && i < len(j.pass.forks[forward]); i++ {
		if pair := j.pass.forks[forward][i]; pair != nil {
			g.Daughters[i] = gather(seen, pair[:])
		}
	}
	if err = cmp.Or(err, j.replaceCosts(g)); err == nil {
		j.result, err = g.solve(ctx, j.Solver)
	}
	return err
}

// dropSettled drops the links that lose by more than states could make up for. The problem with states then falls into
// small components, which are quick to solve and to correct.
func (j *job) dropSettled(ctx context.Context) error {
	const hopeless = 16 // odds of ten million to one
	settings := j.Solver
	settings.EdgeMarginals = true
	result, err := j.graph.solve(ctx, settings)
	if err == nil {
		j.graph.Links = lo.Filter(j.graph.Links, func(_ Link, e int) bool { return result.EdgeMarginals[e].With.Lower <= j.result.Energy+hopeless })
	}
	return err
}

// runPasses goes on while longer gaps join tracks, or motion becomes much more predictable, as it does in a fast flow.
func (j *job) runPasses(ctx context.Context) error {
	links, move := j.firstLinks()
	longest := min(cmp.Or(j.MaxGap, usualMaxGap), j.ticks[len(j.ticks)-1])
	for gap, lastSurprise := min(firstGap, longest), inf; j.passes < maxPasses; {
		j.pass = newPass(j.movie, links, move, gap, [2]bool{j.Divide, j.Merge})
		candidates := slices.Clone(j.Links)
		if j.Links == nil {
			candidates = j.pass.candidates(links)
		}
		j.pass.features = lo.FromPtr(j.Model).Features
		g := j.newGraph(candidates)
		j.pass.price(g, &j.weights)
		if err := j.solve(ctx, g); err != nil {
			return err
		}
		links = gather(g.Links, j.result.Chosen)
		bridges := lo.CountBy(links, func(l Link) bool { return j.gap(l.From, l.To) > gap/gapGrowth })
		surprise := lo.SumBy(j.pass.processes[:j.spatial], func(p process) float64 { return math.Log(p.surprise()) })
		if gap < longest && (j.passes == 1 || j.MaxGap > 0 || bridges*tracksPerBridge >= j.pass.tracks) {
			gap = min(gap*gapGrowth, longest)
		} else if surprise > lastSurprise+math.Log(progress) {
			break
		}
		lastSurprise = surprise
	}
	return nil
}

// newGraph returns the graph of those links that are not too long, with room for the costs of the detections, and with no states.
func (j *job) newGraph(links []Link) *graph {
	g := &graph{Clutter: j.blank.Clutter, Rivals: j.blank.Rivals}
	g.Links = slices.DeleteFunc(links, func(l Link) bool {
		return j.MaxGap > 0 && j.gap(l.From, l.To) > j.MaxGap || j.MaxMove > 0 && j.distance(l.From, l.To) > j.MaxMove
	})
	for kind, allowed := range [link]bool{true, true, true, j.Divide, j.Merge} {
		if allowed {
			g.Nodes[kind] = make([]float64, len(j.Frame))
		}
	}
	return g
}

// ownGraph returns the graph of the user's links and costs, whose unit is unknown. A start and an end each cost a little
// more than any link, so every link is better than none. A detection earns both back, unless it has a cost of its own.
func (j *job) ownGraph() *graph {
	const excess = 1.05
	g, dearest := j.newGraph(j.Links), 0.0
	for _, l := range g.Links {
		dearest = max(dearest, math.Abs(l.Cost))
	}
	stop := excess * cmp.Or(dearest, 1)
	for i := range int32(len(j.Frame)) {
		g.Nodes[use][i] = j.useCost(i)
		if j.Cost == nil && g.Clutter {
			g.Nodes[use][i] -= 2 * excess * stop
		}
		for direction := range 2 {
			if !j.isLast(direction, i) {
				g.Nodes[end-direction][i] = stop
			}
		}
	}
	return g
}

// solve adds the user's costs to the graph of a pass, and solves it.
func (j *job) solve(ctx context.Context, g *graph) (err error) {
	if err := j.replaceCosts(g); err != nil {
		return err
	}
	for i, cost := range j.Cost {
		g.Nodes[use][i] += cost
	}
	j.passes++
	j.graph = g
	j.result, err = g.solve(ctx, j.Solver)
	return err
}

// replaceCosts applies Options.Costs: those of the states if the graph has some, and otherwise the others.
func (j *job) replaceCosts(g *graph) error {
	// Patterns with more stars come first, so that the more particular ones prevail.
	patterns := slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(j.Costs))), func(x, y string) int {
		return strings.Count(y, "*") - strings.Count(x, "*")
	})
	for _, pattern := range patterns {
		cost, kind, known := j.Costs[pattern], slices.Index(kindNames[:link], pattern), false
		if math.IsNaN(cost) || cost < -mrf.MaxCost {
			return fmt.Errorf("the cost %q is %g", pattern, cost)
		}
		for k, name := range stateCostNames(j.blank.States) {
			matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)) // a malformed pattern matches nothing
			known = known || matched || name == pattern
			if (matched || name == pattern) && g.StateCosts != nil {
				g.StateCosts[k] = cost
			}
		}
		if !known && (kind < 0 || g.Nodes[kind] == nil) {
			return fmt.Errorf(`there is no cost %q; there are use, start and end, divide and merge where those are allowed, `+
				`and "a>b", "start:a", "end:a" and "divide:a" for the states %q`, pattern, j.blank.States)
		}
		for i := 0; kind >= 0 && g.StateCosts == nil && i < len(j.Frame); i++ {
			if kind != start && kind != end || !j.isLast(end-kind, int32(i)) {
				g.Nodes[kind][i] = cost
			}
		}
	}
	return nil
}

// report fills in the estimates.
func (j *job) report(t *Tracks) {
	e := &t.Estimates
	if j.pass != nil {
		e.MaxGap = j.pass.maxGap
		e.Move = lo.Map(j.pass.processes[:j.spatial], func(p process, _ int) float64 { return math.Sqrt(p.squaredMove(1)) })
	}
	rows, links := slices.Collect(j.sample), []float64(nil)
	for k := 0; k < len(t.Links); k += 1 + len(t.Links)/sampleSize {
		links = append(links, t.Links[k].Cost)
	}
	for kind, costs := range append(gatherAll(j.graph.Nodes[:], rows), links) {
		if len(costs) > 0 && (kind != use || j.graph.Clutter) {
			e.Costs[kindNames[kind]] = quantile(costs, 0.5)
		}
	}
	for k, name := range stateCostNames(j.graph.States) {
		e.Costs[name] = j.graph.StateCosts[k]
	}
	maps.DeleteFunc(e.Costs, func(_ string, cost float64) bool { return cost == inf })
}
