package mrfjson

import (
	"cmp"
	"fmt"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/mrf"
)

var problemKeys = []string{"id", "labels", "max_degree", "unary", "ports", "tables", "pairs", "factors", "constraints", "positions", "boxes", "shape"}

// decoder builds a problem from the pieces of its text. It keeps its buffers from one problem to the next.
type decoder struct {
	json    cursor
	problem *mrf.Problem
	seen    keySet
	// key is the member being decoded, and index the number of its elements so far.
	key   string
	index int

	floats     []float64 // the costs being decoded
	stored     buffer.Arena[float64]
	unary      blockList[[]float64]
	degreeList bool
	ports      []port
	mentioned  []string // the names of ports in pairs
	pairs      blockList[pair]
	tables     []*mrf.Table
	named      map[string]int32 // indices into tables
	lastNamed  int32
	shapes     map[int][]int // of the factors whose costs are nested lists
	ends       [][2]int      // of the edges in the constraints
}

func newDecoder() *decoder {
	return &decoder{problem: new(mrf.Problem), named: map[string]int32{}, shapes: map[int][]int{}, lastNamed: -1}
}

func (d *decoder) reset() {
	d.problem, d.seen, d.key, d.stored, d.degreeList = new(mrf.Problem), 0, "", buffer.Arena[float64]{}, false
	d.tables, d.lastNamed = d.tables[:0], -1
	d.ports, d.mentioned, d.ends = nil, d.mentioned[:0], d.ends[:0]
	d.unary.reset()
	d.pairs.reset()
	clear(d.named)
	clear(d.shapes)
}

// decode adds a piece to the problem.
func (d *decoder) decode(p piece) error {
	if err := p.checkObject("a problem"); err != nil {
		return err
	}
	d.json = cursor{text: p.text}
	continues := p.key != ""
	return d.json.members(func(name []byte) error {
		if continues {
			continues = false
			return inField(d.key, d.member())
		}
		key, err := d.lookUpKey(problemKeys, name, &d.seen)
		if err != nil && string(name) == "status" {
			return faultf("it has a status, so it is a result and not a problem")
		}
		if err != nil && string(name) == "grid" {
			err = faultf(`only .npz files and Python have grids; in JSON, list the pairs and add "shape"`)
		}
		if err != nil {
			return inField(fmt.Sprintf("%.60s", name), err)
		}
		if key < 0 {
			return nil
		}
		d.key, d.index = problemKeys[key], 0
		return inField(d.key, d.member())
	})
}

// member decodes the value of d.key.
func (d *decoder) member() (err error) {
	p := d.problem
	switch d.key {
	case "id":
		return d.id()
	case "labels":
		return d.list("a list of names", &d.index, d.label)
	case "max_degree":
		d.degreeList, err = d.limits(&d.index, &p.MaxDegree)
		return err
	case "unary":
		return d.list("a list with the costs of each node", &d.index, d.node)
	case "ports":
		return d.namedPorts()
	case "tables":
		return d.namedTables()
	case "pairs":
		return d.list("a list of pairs", &d.index, d.pair)
	case "factors":
		return d.list("a list of factors", &d.index, d.factor)
	case "constraints":
		return d.list("a list of constraints", &d.index, d.constraint)
	case "shape":
		return d.integers("a list with the length of each axis", &d.index, &p.Shape)
	case "positions":
		return d.coordinates("2 or 3", []int{2, 3}, p.AddPosition)
	default:
		return d.coordinates("4", []int{4}, func(x []float64) { p.Boxes = append(p.Boxes, [4]float64(x)) })
	}
}

// has reports whether the problem has given a key.
func (d *decoder) has(key string) bool { return d.seen.has(slices.Index(problemKeys, key)) }

func (d *decoder) id() error {
	numeric := d.json.atNumber()
	id, err := d.name()
	if err == nil {
		d.problem.ID, d.problem.NumericID = string(id), numeric
	}
	return err
}

func (d *decoder) label() error {
	if d.index == mrf.MaxLabels {
		return faultf("more than %d labels", mrf.MaxLabels)
	}
	name, err := d.name()
	d.problem.Labels = append(d.problem.Labels, string(name))
	return err
}

// limits decodes a max_degree, and reports whether it is a list.
func (d *decoder) limits(index *int, to *[]int) (isList bool, err error) {
	if !d.json.atNumber() {
		return true, d.integers("a whole number or a list of them", index, to)
	}
	h, err := d.integer()
	*to = []int{int(h)}
	return false, err
}

func wrongLimits(field string, limits, nodes int) error {
	return &mrf.FieldError{Field: field, Cause: fmt.Sprintf(
		"%d limits for %d nodes; give one number, or a list with one for each node", limits, nodes)}
}

func (d *decoder) node() error {
	d.floats = d.floats[:0]
	count, err := d.costs()
	if err == nil && (count == 0 || count > mrf.MaxLabels) {
		return faultf("%d labels; a node needs 1 to %d", count, mrf.MaxLabels)
	}
	d.unary.push(d.stored.Clone(d.floats))
	return err
}

func (d *decoder) coordinates(wanted string, widths []int, add func([]float64)) error {
	return d.list("a list with an entry for each node", &d.index, func() error {
		d.floats = d.floats[:0]
		count, err := d.costs()
		if err != nil {
			return err
		}
		if !slices.Contains(widths, count) {
			return faultf("expected %s numbers, found %d", wanted, count)
		}
		add(d.floats)
		return nil
	})
}

// assemble completes the problem, and checks what its text can get wrong but a Problem cannot.
// Its error is an *mrf.FieldError.
func (d *decoder) assemble() error {
	p := d.problem
	if !d.has("unary") {
		return &mrf.FieldError{Field: "unary", Cause: "missing: a problem needs the costs of its nodes"}
	}
	p.Unary = make([][]float64, d.unary.len())
	for i, costs := range d.unary.drain() {
		p.Unary[i] = costs
	}
	if d.degreeList && len(p.MaxDegree) != len(p.Unary) {
		return wrongLimits("max_degree", len(p.MaxDegree), len(p.Unary))
	}
	if err := d.assemblePorts(); err != nil {
		return err
	}
	if err := d.assemblePairs(); err != nil {
		return err
	}
	return d.assembleLists()
}

func (d *decoder) assembleLists() error { return cmp.Or(d.checkShapes(), d.assembleConstraints()) }
