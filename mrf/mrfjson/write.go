package mrfjson

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/go-faster/jx"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

// Write writes p as one line, with each shared table once. It refuses an invalid problem.
func Write(w io.Writer, p *mrf.Problem) error {
	if err := p.Validate(); err != nil {
		return err
	}
	e := encoder{out: w}
	e.ObjStart()
	e.header(p)
	e.key("unary")
	e.list(len(p.Unary), func(i int) { e.costs(p.Unary[i]) })
	e.ports(p.Ports)
	names := e.sharedTables(p.Pairs)
	e.key("pairs")
	e.list(len(p.Pairs), func(k int) { e.pair(&p.Pairs[k], names, p.Ports) })
	e.optionalList("factors", len(p.Factors), func(f int) { e.factor(&p.Factors[f]) })
	e.optionalList("constraints", len(p.Constraints), func(k int) { e.constraint(p, &p.Constraints[k]) })
	e.optionalList("positions", len(p.Positions), func(i int) { e.costs(p.Position(i)) })
	e.optionalList("boxes", len(p.Boxes), func(i int) { e.costs(p.Boxes[i][:]) })
	e.RawStr("}\n")
	e.flush()
	return e.err
}

// encoder builds JSON text. If it has an output, it passes the text on between the elements of lists.
type encoder struct {
	jx.Writer
	out io.Writer
	err error
}

func (e *encoder) flush() {
	if e.err == nil {
		_, e.err = e.out.Write(e.Buf)
	}
	e.Buf = e.Buf[:0]
}

// key starts a member, whose name must need no escapes.
func (e *encoder) key(name string) {
	if e.Buf[len(e.Buf)-1] != '{' {
		e.Comma()
	}
	e.Buf = append(append(append(e.Buf, '"'), name...), '"', ':')
}

func (e *encoder) list(length int, element func(k int)) {
	const flushAt = 64 << 10
	e.ArrStart()
	for k := range length {
		if k > 0 {
			e.Comma()
		}
		if e.out != nil && len(e.Buf) > flushAt {
			e.flush()
		}
		element(k)
	}
	e.ArrEnd()
}

func (e *encoder) optionalList(name string, length int, element func(k int)) {
	if length > 0 {
		e.key(name)
		e.list(length, element)
	}
}

func (e *encoder) text(s string) { e.Str(strings.ToValidUTF8(s, "\uFFFD")) }

func (e *encoder) id(id string, numeric bool) {
	e.key("id")
	e.Raw(files.JSONID(id, numeric))
}

func (e *encoder) integers(x []int) { e.list(len(x), func(k int) { e.Int(x[k]) }) }

func (e *encoder) cost(x float64) {
	if math.IsInf(x, 1) {
		e.Str("inf")
	} else {
		e.Float64(x)
	}
}

func (e *encoder) costs(x []float64) { e.list(len(x), func(k int) { e.cost(x[k]) }) }

func (e *encoder) table(t *mrf.Table) {
	e.list(t.Rows, func(a int) { e.costs(t.Cost[a*t.Cols:][:t.Cols]) })
}

func (e *encoder) header(p *mrf.Problem) {
	if p.ID != "" {
		e.id(p.ID, p.NumericID)
	}
	e.optionalList("labels", len(p.Labels), func(a int) { e.text(p.Labels[a]) })
	e.limits(p.MaxDegree)
	e.optionalList("shape", len(p.Shape), func(axis int) { e.Int(p.Shape[axis]) })
}

func (e *encoder) limits(limits []int) {
	// Any limit of this size is beyond every degree.
	limit := func(i int) { e.Int(min(limits[i], math.MaxInt32)) }
	if len(limits) == 1 {
		e.key("max_degree")
		limit(0)
	} else {
		e.optionalList("max_degree", len(limits), limit)
	}
}

func (e *encoder) ports(ports []mrf.Port) {
	if len(ports) == 0 {
		return
	}
	e.key("ports")
	e.ObjStart()
	for k, port := range ports {
		if k > 0 {
			e.Comma()
		}
		e.text(port.Name)
		e.RawStr(":{")
		e.degreeCosts(port.Cost)
		e.optionalList("cost", len(port.NodeCost), func(i int) {
			own := port.NodeCost[i]
			e.list(len(own.Cost)/own.Degrees, func(a int) { e.costs(own.Row(a)) })
		})
		e.optionalList("weight", len(port.Weight), func(i int) { e.cost(port.Weight[i]) })
		e.limits(port.MaxDegree)
		e.ObjEnd()
	}
	e.ObjEnd()
}

func (e *encoder) degreeCosts(rows [][]float64) {
	if len(rows) != 1 {
		e.optionalList("cost", len(rows), func(a int) { e.costs(rows[a]) })
		return
	}
	e.key("cost")
	if len(rows[0]) == 0 {
		e.RawStr(`["inf"]`) // An empty row forbids every degree.
	} else {
		e.costs(rows[0])
	}
}

// sharedTables writes the tables that have a name or several users, and returns the distinct names that it gave them.
func (e *encoder) sharedTables(pairs []mrf.Pair) map[*mrf.Table]string {
	names, taken := map[*mrf.Table]string{}, map[string]bool{}
	for k := range pairs {
		table := pairs[k].Cost.Table
		name, met := names[table]
		if name != "" {
			continue
		}
		if !met && table.Name == "" {
			names[table] = ""
			continue
		}
		name = cmp.Or(strings.ToValidUTF8(table.Name, "\uFFFD"), "table")
		for taken[name] {
			name = fmt.Sprintf("%s-%d", name, len(taken))
		}
		if len(taken) == 0 {
			e.key("tables")
			e.ObjStart()
		} else {
			e.Comma()
		}
		names[table], taken[name] = name, true
		e.FieldStart(name)
		e.table(table)
	}
	if len(taken) > 0 {
		e.ObjEnd()
	}
	return names
}

func (e *encoder) pair(pair *mrf.Pair, names map[*mrf.Table]string, ports []mrf.Port) {
	e.ObjStart()
	e.key("i")
	e.Int(pair.I)
	e.key("j")
	e.Int(pair.J)
	if pair.Ports[0] != mrf.DefaultPort {
		e.key("ports")
		e.list(len(pair.Ports), func(side int) { e.text(ports[pair.Ports[side]-1].Name) })
	}
	name := names[pair.Cost.Table]
	if name != "" {
		e.key("table")
		e.Str(name)
	} else {
		e.key("cost")
		e.table(pair.Cost.Table)
	}
	if pair.Cost.Weight != 1 {
		e.key("weight")
		e.Float64(pair.Cost.Weight)
	}
	if pair.Fixed {
		e.key("fixed")
		e.True()
	}
	if pair.Required {
		e.key("required")
		e.True()
	}
	e.ObjEnd()
}

func (e *encoder) factor(f *mrf.Factor) {
	e.ObjStart()
	e.key("scope")
	e.integers(f.Scope)
	if f.Potts == nil {
		e.key("cost")
		e.costs(f.Cost)
	} else {
		e.key("potts")
		e.ObjStart()
		e.key("uniform")
		e.costs(f.Potts.Uniform)
		e.key("mixed")
		e.cost(f.Potts.Mixed)
		e.ObjEnd()
	}
	e.ObjEnd()
}
