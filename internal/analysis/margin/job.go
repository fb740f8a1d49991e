package margin

import (
	"cmp"
	"context"
	"slices"
)

// job works on decisions of one piece, in one pass. It reads and changes only the entries of its share.
type job struct {
	*worker
	pass
	share
	own *area
	// best has for some entries the answer of their upper bound.
	best map[int]answer
}

// answer is labels for the nodes of an area.
type answer struct {
	nodes  []int32
	labels []int
}

// decision is an entry of the table. It is a label of a node, or else one of the others.
type decision struct {
	entry, other int
	node         int32
}

// run takes the costliest labels first, since each can then be banned in the search for the cheaper ones.
func (j *job) run(ctx context.Context) error {
	t := j.table
	var decisions []decision
	for _, i := range j.piece.nodes[j.first:j.last] {
		for entry := int(t.First[i]); entry < int(t.First[i+1]); entry++ {
			if !j.done[entry] {
				decisions = append(decisions, decision{entry, None, i})
			}
		}
	}
	slices.SortStableFunc(decisions, func(x, y decision) int { return cmp.Compare(t.Lower[y.entry], t.Lower[x.entry]) })
	for _, k := range j.others {
		decisions = append(decisions, decision{t.Labels() + k, k, None})
	}
	if len(decisions) == 0 {
		return nil
	}
	j.own, j.best = newArea(j.piece.nodes), map[int]answer{}
	for _, d := range decisions {
		if err := j.decide(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// decide solves ever larger regions under a decision, until its bounds meet or the effort is spent.
func (j *job) decide(ctx context.Context, d decision) error {
	t, a := j.table, j.own
	if j.separate && t.Upper[d.entry] <= j.goal.Tolerance { // It ties with the reference.
		t.Lower[d.entry], j.done[d.entry] = max(t.Lower[d.entry], -j.slack), true
		return nil
	}
	if d.other != None && j.pieceOf[j.ends[d.other][1]] != j.piece {
		a = j.grown(a, j.ends[d.other][1:], 0)
	}
	for round := 1; j.separate || len(a.nodes)-len(j.piece.nodes) <= j.mostGrowth; round++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		query := j.queryFor(d, a)
		found, err := j.open(ctx, a).Solve(ctx, query)
		if err != nil {
			return err
		}
		j.record(d, a, found)
		lower := min(found.Lower, query.Cutoff)
		t.Lower[d.entry] = max(t.Lower[d.entry], lower-j.slack)
		j.done[d.entry] = lower >= j.cutoff(d)-2*query.Tolerance || found.Finished && len(found.Conflicts) == 0
		if j.done[d.entry] || len(found.Conflicts) == 0 || !found.Finished && j.effort < Full {
			break
		}
		a = j.grown(a, found.Conflicts, round)
	}
	return nil
}

// cutoff returns the lower bound that settles a decision.
func (j *job) cutoff(d decision) float64 { return min(j.table.Upper[d.entry], j.ceiling) }

// queryFor returns the query that imposes a decision on an area. It starts from the best answer known with that
// decision, and bans the job's labels that are known to cost more.
func (j *job) queryFor(d decision, a *area) *Query {
	t, query := j.table, j.query(a, d.other, j.effort)
	known := j.best[d.entry]
	for k, i := range known.nodes {
		if j.place[i] != None {
			query.Start[j.place[i]] = known.labels[k]
		}
	}
	query.Cutoff = j.cutoff(d)
	banned := query.Banned
	for k, i := range j.piece.nodes[:j.last] { // They come first in the area.
		first, labels := int(t.First[i]), int(t.First[i+1]-t.First[i])
		if i == d.node {
			query.Start[k] = d.entry - first
		}
		for label := 0; label < labels && k >= j.first; label++ {
			banned[label] = label != query.Start[k] && (i == d.node || t.Lower[first+label] >= query.Cutoff)
		}
		banned = banned[labels:]
	}
	return query
}

// record takes an answer as an upper bound for its decision, and for each of its labels in the share.
func (j *job) record(d decision, a *area, found Outcome) {
	improve := func(entry int) {
		if found.Upper < j.table.Upper[entry] {
			j.table.Upper[entry], j.best[entry] = found.Upper, answer{a.nodes, found.Labels}
		}
	}
	if found.Upper == inf {
		return
	}
	improve(d.entry)
	for k := j.first; k < j.last; k++ {
		improve(int(j.table.First[j.piece.nodes[k]]) + found.Labels[k])
	}
}
