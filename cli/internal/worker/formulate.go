package worker

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"mrfopt/formulation"
	"mrfopt/infer"
	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// onForm returns a call that builds the program of its problem and method, and passes it to answer.
func onForm(answer func(*call, *mrf.Problem, *formulation.Form) error) func(*call) error {
	return func(c *call) error {
		settings := c.options.Settings
		kind, unknown := formulation.KindOf(string(settings.Method), settings.Literal)
		p, err := c.loneProblem()
		if err := cmp.Or(unknown, err); err != nil {
			return err
		}
		if err := formulation.CheckBuild(p, kind, cmp.Or(settings.MemoryLimit, infer.DefaultMemoryLimit)); err != nil {
			return err
		}
		form, err := formulation.Build(c.ctx, p, kind)
		if err != nil {
			return err
		}
		return answer(c, p, form)
	}
}

func (c *call) formulate(p *mrf.Problem, form *formulation.Form) error {
	program, names, rows := form.Program, form.Names(), &form.Program.Rows
	var labelCounts, edges []int32
	for _, costs := range p.Unary {
		labelCounts = append(labelCounts, int32(len(costs)))
	}
	for e, column := range form.EdgeColumns() {
		edges = append(edges, int32(p.Pairs[e].I), int32(p.Pairs[e].J), column)
	}
	var arrays []ndarray.Array
	for name, values := range map[string][]float64{
		"cost": program.Cost, "lower": program.Lower, "upper": program.Upper, "row_lower": rows.Lower, "row_upper": rows.Upper,
		"matrix_value": rows.Value, "hessian_value": program.Hessian.Value,
	} {
		arrays = append(arrays, ndarray.Of(name, values, len(values)))
	}
	for name, values := range map[string][]int32{
		"integer": program.Integer, "matrix_end": rows.End, "matrix_index": rows.Index, "hessian_end": program.Hessian.End,
		"hessian_index": program.Hessian.Index, "label_counts": labelCounts, "edges": edges,
	} {
		arrays = append(arrays, ndarray.OfInts(name, values, len(values)))
	}
	c.reply.Record(func() {
		c.reply.Number("offset", program.Offset)
		c.reply.Text("column_names", strings.Join(names.Columns, " "))
		c.reply.Text("row_names", strings.Join(names.Rows, " "))
	}, append(arrays, ndarray.OfInts("pair_rows", p.PairRows, len(p.PairRows)), ndarray.OfInts("shape", p.Shape, len(p.Shape)))...)
	return nil
}

// decode claims no bound, since the point may be the optimum of another program.
func (c *call) decode(p *mrf.Problem, form *formulation.Form) error {
	point := c.Groups["point"]
	if len(point) != 1 || len(point[0].Shape) != 1 || point[0].IsText() {
		return errors.New("x: it must be a number for each column")
	}
	solution, err := form.Answer(c.ctx, point[0].Floats())
	if err != nil {
		return err
	}
	result := mrf.Result{
		ID: p.ID, NumericID: p.NumericID, Shape: p.Shape, Status: mrf.Unknown, Stop: mrf.Converged, Method: string(c.options.Settings.Method),
		Backend: "none", Energy: math.Inf(1), LowerBound: math.Inf(-1), Gap: math.Inf(1),
	}
	if energy, err := p.Energy(solution); err == nil && !math.IsInf(energy, 1) {
		result.Status, result.Energy = mrf.Feasible, energy
		p.SetAnswer(&result, solution)
	}
	c.reply.Result(&result)
	return nil
}
