package predictor

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"mrfopt/internal/base/disjoint"
	"mrfopt/learn/data"
)

// WriteJSON writes a line for each answer.
func WriteJSON(w io.Writer, answers []Answer) error {
	encoder := json.NewEncoder(w)
	for _, a := range answers {
		if err := encoder.Encode(struct {
			ID         string    `json:"id"`
			Split      string    `json:"split,omitempty"`
			Labels     []string  `json:"labels"`
			Confidence []float64 `json:"confidence,omitempty"`
			Scene      string    `json:"scene,omitempty"`
			Edges      [][2]int  `json:"edges"`
			Energy     float64   `json:"energy"`
			Optimal    bool      `json:"optimal"`
		}{a.Frame.ID(), a.Frame.Split, a.Names, a.Confidences, a.SceneName, a.Edges, a.Energy, a.Optimal}); err != nil {
			return err
		}
	}
	return nil
}

// tableRow is a node of an answer, with its place in the graph.
type tableRow struct {
	*Answer
	node, group int
	partners    []string
}

// name returns a node's track, or else its place in the frame.
func (a *Answer) name(node int) string {
	return cmp.Or(a.Frame.Nodes[node].Name, a.Frame.Nodes[node].Track, strconv.Itoa(node))
}

func tableRows(answers []Answer) (all []tableRow) {
	for k := range answers {
		a, first, groups := &answers[k], len(all), map[int]int{}
		roots, _ := disjoint.Components(len(a.Names), a.Edges)
		for i, root := range roots {
			groups[root] = cmp.Or(groups[root], len(groups)+1)
			all = append(all, tableRow{Answer: a, node: i, group: groups[root]})
		}
		for _, edge := range a.Edges {
			for end, i := range edge {
				all[first+i].partners = append(all[first+i].partners, a.name(edge[1-end]))
			}
		}
	}
	slices.SortFunc(all, func(x, y tableRow) int { return x.Frame.Nodes[x.node].Row - y.Frame.Nodes[y.node].Row })
	return all
}

// WriteTable writes a row for each node, in the order of the input.
func (p *Predictor) WriteTable(w io.Writer, answers []Answer, separator rune) error {
	var columns []data.Column
	rows := tableRows(answers)
	add := func(wanted bool, name string, cell func(tableRow) string) {
		if wanted {
			columns = append(columns, data.Column{Name: name, Cell: func(row int) string { return cell(rows[row]) }})
		}
	}
	add(slices.ContainsFunc(answers, func(a Answer) bool { return a.Frame.Split != "" }), "split", func(s tableRow) string { return s.Frame.Split })
	byColumns := len(p.Columns.Frame) > 0 && len(answers) > 0 && len(answers[0].Frame.Key) == len(p.Columns.Frame)
	add(!byColumns, "frame", func(s tableRow) string { return s.Frame.ID() })
	for k, name := range p.Columns.Frame {
		add(byColumns, name, func(s tableRow) string { return s.Frame.Key[k] })
	}
	add(true, cmp.Or(p.Columns.Track, "node"), func(s tableRow) string { return s.name(s.node) })
	add(len(p.Encoder.Labels) > 1, "predicted", func(s tableRow) string { return s.Names[s.node] })
	add(len(p.Encoder.SceneLabels) > 0, "predicted_scene", func(s tableRow) string { return s.SceneName })
	add(p.Encoder.Graph.Unknown(), "predicted_group", func(s tableRow) string { return strconv.Itoa(s.group) })
	add(p.Encoder.Graph.Unknown(), "partners", func(s tableRow) string { return strings.Join(s.partners, " ") })
	add(len(answers) > 0 && answers[0].Confidences != nil, "confidence", func(s tableRow) string { return strconv.FormatFloat(s.Confidences[s.node], 'f', 4, 64) })
	return data.WriteTable(w, separator, len(rows), columns)
}
