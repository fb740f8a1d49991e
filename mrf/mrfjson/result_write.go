package mrfjson

import (
	"time"

	"mrfopt/mrf"
)

// AppendResult appends r to text as one line. A number that is not finite is written as null.
func AppendResult(text []byte, r *mrf.Result) []byte {
	var e encoder
	e.Buf = text
	word := func(key, value string) { e.key(key); e.text(value) }
	number := func(key string, value float64) { e.key(key); e.Float64(value + 0) } // adding zero turns −0 into 0
	e.ObjStart()
	e.id(r.ID, r.NumericID)
	word("status", string(r.Status))
	word("stop", string(r.Stop))
	if r.Status == mrf.Optimal || r.Status == mrf.Feasible {
		e.answer(r.Labels, r.Edges)
	} else {
		e.RawStr(`,"labels":null,"edges":null`)
	}
	if r.Chosen != nil {
		e.key("chosen")
		e.integers(r.Chosen)
	}
	e.optionalList("shape", len(r.Shape), func(axis int) { e.Int(r.Shape[axis]) })
	number("energy", r.Energy)
	number("lower_bound", r.LowerBound)
	number("gap", r.Gap)
	word("method", r.Method)
	word("backend", r.Backend)
	number("seconds", float64(r.Elapsed)/float64(time.Second))
	if r.Error != "" {
		word("error", r.Error)
	}
	if r.Conflict != nil {
		e.RawStr(`,"conflict":{"nodes":`)
		e.integers(r.Conflict.Nodes)
		e.key("constraints")
		e.integers(r.Conflict.Constraints)
		word("reason", r.Conflict.Reason)
		e.ObjEnd()
	}
	e.marginals(r)
	e.alternatives(r)
	e.RawStr("}\n")
	return e.Buf
}

// marginals writes the min-marginals, if there are any. Their upper bounds are written only if they differ.
func (e *encoder) marginals(r *mrf.Result) {
	if r.MinMarginals == nil && r.EdgeMarginals == nil {
		return
	}
	exact := r.MarginalsExact()
	write := func(suffix string, of func(mrf.Interval) float64) {
		row := func(intervals ...mrf.Interval) {
			e.list(len(intervals), func(k int) { e.Float64(of(intervals[k]) + 0) })
		}
		if r.MinMarginals != nil {
			e.key("min_marginals" + suffix)
			e.list(len(r.MinMarginals), func(i int) { row(r.MinMarginals[i]...) })
		}
		if r.EdgeMarginals != nil {
			e.key("edge_marginals" + suffix)
			e.list(len(r.EdgeMarginals), func(k int) { row(r.EdgeMarginals[k].Without, r.EdgeMarginals[k].With) })
		}
	}
	e.key("marginals_exact")
	e.Bool(exact)
	write("", func(v mrf.Interval) float64 { return v.Lower })
	if !exact {
		write("_upper", func(v mrf.Interval) float64 { return v.Upper })
	}
	if r.EdgeMarginals != nil {
		e.key("optional_pairs")
		e.list(len(r.EdgeMarginals), func(k int) { e.integers(r.EdgeMarginals[k].Edge[:]) })
	}
}

func (e *encoder) alternatives(r *mrf.Result) {
	if r.Alternatives == nil {
		return
	}
	e.key("alternatives_exact")
	e.Bool(r.AlternativesExact)
	e.key("alternatives")
	e.list(len(r.Alternatives), func(k int) {
		e.ObjStart()
		e.answer(r.Alternatives[k].Labels, r.Alternatives[k].Edges)
		e.key("energy")
		e.Float64(r.Alternatives[k].Energy + 0)
		e.ObjEnd()
	})
}

func (e *encoder) answer(labels []int, edges [][2]int) {
	e.key("labels")
	e.integers(labels)
	e.key("edges")
	e.list(len(edges), func(k int) { e.integers(edges[k][:]) })
}
