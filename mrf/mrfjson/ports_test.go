package mrfjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

const tracking = `{"unary":[[0,-2],[0,-3],[0,-1]],"ports":{"id":{"max_degree":[1,1,2]},` +
	`"in":{"cost":[[0],[4,0]],"weight":[0,1,1]},"out":{"max_degree":2,"cost":[1,"inf",0]}},` +
	`"tables":{"link":[[1,1],[1,1]]},"pairs":[{"ports":["out","in"],"i":0,"j":1,"table":"link"},` +
	`{"ports":["in","id"],"i":2,"j":0,"table":"link","required":true}]}`

func TestPortsInAnyOrderAndLayout(t *testing.T) {
	link := (&mrf.Table{Name: "link", Rows: 2, Cols: 2, Cost: []float64{1, 1, 1, 1}}).Times(1)
	want := &mrf.Problem{
		Unary: [][]float64{{0, -2}, {0, -3}, {0, -1}},
		Ports: []mrf.Port{
			{Name: "id", MaxDegree: []int{1, 1, 2}},
			{Name: "in", Cost: [][]float64{{0}, {4, 0}}, Weight: []float64{0, 1, 1}},
			{Name: "out", Cost: [][]float64{{1, math.Inf(1), 0}}, MaxDegree: []int{2}},
		},
		Pairs: []mrf.Pair{
			{I: 0, J: 1, Cost: link, Ports: [2]mrf.PortID{3, 2}},
			{I: 2, J: 0, Cost: link, Ports: [2]mrf.PortID{2, 1}, Required: true},
		},
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(tracking), &members); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.Marshal(members) // puts ports after pairs, and unary last
	for _, text := range []string{tracking, string(sorted), indented(tracking, ""), strings.ReplaceAll(tracking, "{", "\n{")} {
		for _, size := range []int{0, 40, pieceSize} {
			if got, faults := readAll(strings.NewReader(text), size); faults != nil || !reflect.DeepEqual(got, []*mrf.Problem{want}) {
				t.Errorf("%s in pieces of %d: got %+v, %v", text, size, got, faults)
			}
		}
	}
}

func TestBadPortsNameTheField(t *testing.T) {
	var manyNames, manyPorts strings.Builder
	for k := range mrf.MaxPorts + 1 {
		fmt.Fprintf(&manyNames, `{"i":0,"j":1,"table":"link","ports":["p%d","p0"]},`, k)
		fmt.Fprintf(&manyPorts, `"p%d":{"max_degree":1},`, k)
	}
	for _, c := range [][3]string{
		{`["out","in"]`, `["out","inn"]`, `pairs[0].ports[1]: there is no port "inn"; the ports are id, in, out`},
		{`["out","in"]`, `["out"]`, `pairs[0].ports: expected 2 names`},
		{`["out","in"]`, `["out","in","in"]`, `pairs[0].ports: expected 2 names`},
		{`["out","in"]`, `"out"`, `pairs[0].ports: expected a list with the port at i`},
		{`"ports":["out","in"],`, ``, `max_degree: missing, but pairs[0] is optional and names no ports`},
		{`"required":true`, `"required":true,"fixed":true`, `pairs[1].required: the pair is also fixed`},
		{`"required":true`, `"required":1`, `pairs[1].required: expected true or false`},
		{`"required"`, `"fixed"`, `pairs[1].ports: a fixed pair counts toward no degree`},
		{`[[0],[4,0]]`, `[[0],[4,0],[1]]`, `ports.in.cost: 3 rows for 2 labels`},
		{`[[0],[4,0]]`, `[[4,0]]`, `ports.in.cost: 1 row for several labels`},
		{`[[0],[4,0]]`, `[[0],4]`, `ports.in.cost[1]: expected a list of numbers`},
		{`[[0],[4,0]]`, `[0,[4]]`, `ports.in.cost[1]: expected a number`},
		{`[[0],[4,0]]`, `[[0],[4,"-inf"]]`, `ports.in.cost[1][1]: -inf is not a cost`},
		{`[[0],[4,0]]`, `[]`, `ports.in.cost: the list is empty`},
		{`[[0],[4,0]]`, `[[[0]],[[4,0]]]`, `ports.in.cost: there are costs for 2 nodes, and the problem has 3`},
		{`[[0],[4,0]]`, `[[[0]],[[4],[0],[1]],[[0]]]`, `ports.in.cost[1]: give a row of costs for each of the node's 2 labels`},
		{`[[0],[4,0]]`, `[[[0]],[],[[0]]]`, `ports.in.cost[1]: give a row`},
		{`[[0],[4,0]]`, `[[[0]],[4,0],[[0]]]`, `ports.in.cost[1][0]: expected a list of numbers`},
		{`[[0],[4,0]]`, `[[[` + strings.Repeat("0,", 999) + "0]" + strings.Repeat(",[]", 999) + "]]", `ports.in.cost[0]: the rows differ too much`},
		{`"ports":["out","in"],`, `"fixed":true,"weight":"inf",`, `pairs[0].weight: inf on a fixed pair could forbid`},
		{`"tables"`, `"positions":[[0,0,1],[0,0],[0,0,1]],"tables"`, `positions: 2 of the 3 positions have a third coordinate`},
		{`"tables"`, `"positions":[[0,0,1,2]],"tables"`, `positions[0]: expected 2 or 3 numbers, found 4`},
		{`[0,1,1]`, `[0,1]`, `ports.in.weight: 2 weights for 3 nodes`},
		{`[0,1,1]`, `[]`, `ports.in.weight: 0 weights for 3 nodes`},
		{`"weight"`, `"weights"`, `ports.in.weights: unknown key; did you mean "weight"?`},
		{`[1,1,2]`, `[1]`, `ports.id.max_degree: 1 limits for 3 nodes`},
		{`{"max_degree":[1,1,2]}`, `{}`, `ports.id: a port needs cost, max_degree or both`},
		{`"id":`, `"in":{"max_degree":1},"id":`, `ports.in: two ports have this name`},
		{`"pairs":[`, `"pairs":[` + manyNames.String(), `pairs[255].ports[0]: the pairs name more than 255`},
		{`"ports":{`, `"ports":{` + manyPorts.String(), `ports: more than 255 ports`},
	} {
		for _, size := range []int{0, pieceSize} {
			got, faults := readAll(strings.NewReader(strings.Replace(tracking, c[0], c[1], 1)+"\n"+tracking), size)
			if len(got) != 1 || len(faults) != 1 || !strings.Contains(faults[0].Error(), "in: line 1: "+c[2]) {
				t.Errorf("%d problems and the faults %v, want %q", len(got), faults, c[2])
			}
		}
	}
}

func TestOwnCostsInfiniteWeightsAndDepths(t *testing.T) {
	const text = `{"unary":[[0,0],[0,0]],"positions":[[1,2,3],[4,5,6]],"ports":{"a":{"cost":[[[1],[2,3]],[[4,0,5]]],"weight":[1,Infinity]}},` +
		`"pairs":[{"i":0,"j":1,"ports":["a","a"],"cost":[[0,-1],[1,0]],"weight":"inf"}]}`
	inf := math.Inf(1)
	own := []mrf.DegreeCosts{{Degrees: 2, Cost: []float64{1, inf, 2, 3}}, {Degrees: 3, Cost: []float64{4, 0, 5}}}
	for round, input := 0, []byte(text); round < 2; round++ {
		got, faults := readAll(bytes.NewReader(input), pieceSize)
		if faults != nil {
			t.Fatal(faults)
		}
		p := got[0]
		if !reflect.DeepEqual(p.Ports, []mrf.Port{{Name: "a", NodeCost: own, Weight: []float64{1, inf}}}) ||
			p.Pairs[0].Cost.At(0, 1) != inf || !reflect.DeepEqual(p.Position(1), []float64{4, 5, 6}) {
			t.Errorf("%s reads as %+v", input, p)
		}
		input = written(t, p)
	}
}

func TestPortsReadBack(t *testing.T) {
	for seed := range uint64(300) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 6, Labels: 3, Optional: true, Fixed: true, Ports: true})
		got, faults := readAll(bytes.NewReader(written(t, p)), int(seed))
		if faults != nil || !reflect.DeepEqual(got[0].Ports, p.Ports) {
			t.Fatalf("%s does not read back: %v", written(t, p), faults)
		}
		for e, pair := range got[0].Pairs {
			if pair.Ports != p.Pairs[e].Ports || pair.Required != p.Pairs[e].Required {
				t.Fatalf("pair %d of %s reads back as %+v", e, written(t, p), pair)
			}
		}
	}
}
