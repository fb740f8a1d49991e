package arrayform

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"mrfopt/internal/base/pages"
	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// pairArrays is a problem's arrays with an entry for each pair, and its shared tables. Any of them may be nil.
type pairArrays struct {
	weights, tableIndex, fixed, required, ports *ndarray.Array
	shared                                      []*mrf.Table
	// own holds the table of each pair, one after another.
	own           []float64
	nodes, labels int
	// sharedPorts has the ports of all pairs, if they have the same.
	sharedPorts [2]mrf.PortID
	// sparse says that weights is a sparse matrix of all pairs.
	sparse bool
	// noTable, in matrices, is a table of zeros for the entries that have neither a weight nor a valid index.
	noTable *mrf.Table
}

func (d *decoder) addPairs() error {
	if d.pairs == 0 || d.grid != nil {
		return nil
	}
	arrays := pairArrays{
		weights: d.part("weights"), tableIndex: d.part("table_index"), fixed: d.part("fixed"), required: d.part("required"),
		ports: d.part("ports"), shared: d.sharedTables(), own: d.floats("pairwise"), nodes: d.nodes, labels: d.labels,
	}
	if ports := arrays.ports; ports != nil && len(ports.Shape) == 1 && ports.Shape[0] == 2 {
		arrays.sharedPorts = [2]mrf.PortID{mrf.PortID(ports.At(0)), mrf.PortID(ports.At(1))}
	}
	if d.has("pairs") {
		return d.listedPairs(d.part("pairs"), &arrays)
	}
	arrays.sparse = d.hasSparsePairs()
	return d.densePairs(&arrays)
}

// sharedTables returns the tables of the array table or tables.
func (d *decoder) sharedTables() (tables []*mrf.Table) {
	c := d.labels
	if d.has("table") {
		return []*mrf.Table{{Name: d.arrays["table"].Name, Rows: c, Cols: c, Cost: d.floats("table")}}
	}
	for costs := range slices.Chunk(d.floats("tables"), c*c) {
		tables = append(tables, &mrf.Table{Name: strconv.Itoa(len(tables)), Rows: c, Cols: c, Cost: costs})
	}
	return tables
}

// flag reads an entry of fixed or required, for nodes i and j. NaN and fractions are neither true nor false.
func flag(flags *ndarray.Array, i, j int, index []int) (bool, error) {
	x := flags.At(index...)
	if !isFlag(x) {
		return false, fmt.Errorf("%s: %g, for nodes %d and %d, is neither true nor false", flags.Name, x, i, j)
	}
	return x != 0, nil
}

func isFlag(x float64) bool { return x == math.Trunc(x) && isFinite(x) }

// varies reports whether an array is there, and is more than one number for all.
func varies(a *ndarray.Array) bool { return a != nil && ndarray.Len(a.Shape) > 1 }

// differ reports whether some array has an entry for each pair.
func (s *pairArrays) differ() bool {
	perPair := []*ndarray.Array{s.weights, s.tableIndex, s.fixed, s.required}
	return s.own != nil || s.ports != nil && len(s.ports.Shape) > 1 || slices.ContainsFunc(perPair, varies)
}

// read sets pair to that of nodes i and j, whose entries are at index. A table of its own is described in table.
func (s *pairArrays) read(pair *mrf.Pair, i, j int, table *mrf.Table, index ...int) error {
	weight := 1.0
	if s.weights != nil {
		weight = s.weights.At(index...)
	}
	switch {
	case s.own != nil:
		size, place := s.labels*s.labels, index[0]
		if len(index) == 2 {
			place = i*s.nodes + j
		}
		*table = mrf.Table{Rows: s.labels, Cols: s.labels, Cost: slices.Clip(s.own[place*size:][:size])}
	case s.tableIndex != nil:
		k := s.tableIndex.At(index...)
		switch {
		case isIndex(k, len(s.shared)):
			table = s.shared[int(k)]
		case s.noTable != nil && (weight == 0 || math.IsInf(weight, 1)):
			table = s.noTable
		default:
			return fmt.Errorf("table_index: %g, for nodes %d and %d, is not a table: there are %d, counted from 0", k, i, j, len(s.shared))
		}
	default:
		table = s.shared[0]
	}
	var err error
	pair.I, pair.J, pair.Cost = i, j, table.Times(weight)
	if s.fixed != nil {
		pair.Fixed, err = flag(s.fixed, i, j, index)
	}
	if s.required != nil && err == nil {
		pair.Required, err = flag(s.required, i, j, index)
	}
	pair.Ports = s.sharedPorts
	for side := 0; s.ports != nil && len(s.ports.Shape) > 1 && side < len(pair.Ports); side++ {
		var entry [3]int
		pair.Ports[side] = mrf.PortID(s.ports.At(append(entry[:copy(entry[:], index)], side)...))
	}
	return err
}

func isIndex(x float64, count int) bool { return x == math.Trunc(x) && x >= 0 && x < float64(count) }

// detach clears the ports of a fixed pair, about which the entry of ports says nothing.
func detach(pair *mrf.Pair) {
	if pair.Fixed {
		pair.Ports = [2]mrf.PortID{}
	}
}

// listedPairs reads the rows of pairs. A row of (−1, −1) is padding.
func (d *decoder) listedPairs(ends *ndarray.Array, arrays *pairArrays) error {
	if ends.Unordered && d.pairs > 1 && arrays.differ() {
		return errors.New("pairs: a set has no order, so the arrays with an entry for each pair cannot be matched to it; pass a list")
	}
	d.p.Pairs = pages.Make[mrf.Pair](d.pairs)[:0]
	tables := make([]mrf.Table, len(arrays.own)/(d.labels*d.labels))
	for e := range d.pairs {
		i, j := ends.At(e, 0), ends.At(e, 1)
		if i == -1 && j == -1 {
			continue
		}
		for _, end := range [2]float64{i, j} {
			if !isIndex(end, d.nodes) {
				return fmt.Errorf("pairs[%d]: %g is not a node: there are %d, counted from 0", e, end, d.nodes)
			}
		}
		var table *mrf.Table
		if arrays.own != nil {
			table = &tables[e]
		}
		if e > len(d.p.Pairs) { // Padding came before.
			for row := len(d.p.PairRows); row < len(d.p.Pairs); row++ {
				d.p.PairRows = append(d.p.PairRows, row)
			}
			d.p.PairRows = append(d.p.PairRows, e)
		}
		d.p.Pairs = d.p.Pairs[:len(d.p.Pairs)+1]
		pair := &d.p.Pairs[len(d.p.Pairs)-1]
		if err := arrays.read(pair, int(i), int(j), table, e); err != nil {
			return err
		}
		detach(pair)
	}
	return nil
}
