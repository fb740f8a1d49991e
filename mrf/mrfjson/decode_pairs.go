package mrfjson

import (
	"fmt"

	"mrfopt/mrf"
)

// The keys of a pair, as indices into pairKeys.
const (
	keyI = iota
	keyJ
	keyTable
	keyWeight
	keyCost
	keyPairPorts
	keyFixed
	keyRequired
)

var pairKeys = []string{"i", "j", "table", "weight", "cost", "ports", "fixed", "required"}

// pair is an mrf.Pair in less memory and without pointers, for as long as the number of pairs is unknown.
type pair struct {
	i, j, table     int32
	ports           [2]mention
	fixed, required bool
	weight          float64
}

func (d *decoder) pair() error {
	e := pair{weight: 1}
	seen, err := d.object(pairKeys, func(key int) (err error) {
		switch key {
		case keyI:
			e.i, err = d.integer()
		case keyJ:
			e.j, err = d.integer()
		case keyWeight:
			e.weight, err = d.cost()
		case keyTable:
			var name []byte
			name, err = d.name()
			e.table = d.tableNamed(name)
		case keyCost:
			e.table = d.addTable("")
			err = d.table(d.tables[e.table])
		case keyPairPorts:
			e.ports, err = d.attachment()
		case keyFixed:
			e.fixed, err = d.boolean()
		case keyRequired:
			e.required, err = d.boolean()
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case !seen.has(keyI):
		return inField("i", faultf("missing"))
	case !seen.has(keyJ):
		return inField("j", faultf("missing"))
	case seen.has(keyTable) == seen.has(keyCost):
		return faultf("a pair needs exactly one of cost and table")
	}
	d.pairs.push(e)
	return nil
}

func (d *decoder) addTable(name string) int32 {
	d.tables = append(d.tables, &mrf.Table{Name: name})
	return int32(len(d.tables) - 1)
}

// tableNamed returns the index of a shared table, which is empty until its definition is met.
func (d *decoder) tableNamed(name []byte) int32 {
	if d.lastNamed >= 0 && d.tables[d.lastNamed].Name == string(name) {
		return d.lastNamed
	}
	var known bool
	d.lastNamed, known = d.named[string(name)]
	if !known {
		d.lastNamed = d.addTable(string(name))
		d.named[d.tables[d.lastNamed].Name] = d.lastNamed
	}
	return d.lastNamed
}

func (d *decoder) namedTables() error {
	if d.json.peek() != '{' {
		return d.mismatch("an object that maps names to tables")
	}
	return d.json.members(func(name []byte) error {
		index := d.tableNamed(name)
		table := d.tables[index]
		if table.Rows > 0 {
			return inField(table.Name, faultf("the table is given twice"))
		}
		return inField(table.Name, d.table(table))
	})
}

func (d *decoder) table(t *mrf.Table) error {
	d.floats = d.floats[:0]
	err := d.list("a list of rows", &t.Rows, func() error {
		count, err := d.costs()
		if err == nil && t.Rows > 0 && count != t.Cols {
			return faultf("%d costs, but the first row has %d", count, t.Cols)
		}
		t.Cols = count
		return err
	})
	if err != nil {
		return err
	}
	if len(d.floats) == 0 {
		return faultf("the table is empty")
	}
	t.Cost = d.stored.Clone(d.floats)
	return nil
}

func (d *decoder) assemblePairs() error {
	if d.pairs.len() == 0 {
		return nil
	}
	pairs, ids := make([]mrf.Pair, d.pairs.len()), d.mentionedPorts()
	for k, e := range d.pairs.drain() {
		table := d.tables[e.table]
		if table.Rows == 0 {
			return &mrf.FieldError{
				Field: fmt.Sprintf("pairs[%d].table", k), Cause: fmt.Sprintf("there is no table %.60q in tables", table.Name),
			}
		}
		pairs[k] = mrf.Pair{I: int(e.i), J: int(e.j), Cost: table.Times(e.weight), Fixed: e.fixed, Required: e.required}
		for side, m := range e.ports {
			if m != 0 && ids[m] == mrf.DefaultPort {
				return d.noSuchPort(k, side, m)
			}
			pairs[k].Ports[side] = ids[m]
		}
	}
	d.problem.Pairs = pairs
	return nil
}

// takePairs moves the pairs that another decoder has read, and nothing else, to the end of d's.
// It moves none, and reports false, if they would name too many ports.
func (d *decoder) takePairs(from *decoder) bool {
	var renamed [mrf.MaxPorts + 1]mention
	for k, name := range from.mentioned {
		m, err := d.mention([]byte(name))
		if err != nil {
			return false
		}
		renamed[k+1] = m
	}
	moved := make([]int32, len(from.tables))
	for k, table := range from.tables {
		if table.Rows == 0 { // a name, since only "tables" defines those
			moved[k] = d.tableNamed([]byte(table.Name))
		} else {
			moved[k], d.tables = int32(len(d.tables)), append(d.tables, table)
		}
	}
	d.index += from.pairs.len()
	for _, e := range from.pairs.drain() {
		e.table = moved[e.table]
		e.ports = [2]mention{renamed[e.ports[0]], renamed[e.ports[1]]}
		d.pairs.push(e)
	}
	return true
}
