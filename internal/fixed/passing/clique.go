package passing

import (
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/fixed/minsum"
)

// clique is the state that lets a pass over the nodes of a Pⁿ Potts term take time linear in its scope.
type clique struct {
	// messages follows the term's multipliers.
	messages *factor.PottsSweep
	// conditional follows clamped, a copy of the multipliers in which each labelled node is held at its label.
	conditional *factor.PottsSweep
	clamped     []float64
}

func (d *Dual) addClique(f int32) {
	if d.cliques == nil {
		d.cliques = map[int32]*clique{}
	}
	t := &d.Terms[f]
	d.cliques[f] = &clique{messages: factor.NewPottsSweep(&t.Term), conditional: factor.NewPottsSweep(&t.Term)}
	d.cliques[f].messages.Reset(t.Multipliers)
}

// visitCliques lets the multipliers of node i change.
func (d *Dual) visitCliques(i int) {
	for _, l := range d.LinksAt(i) {
		if c, ok := d.cliques[l.Term]; ok {
			c.messages.Visit(int(l.Position))
		}
	}
}

// clampCliques starts a pass that assigns labels.
func (d *Dual) clampCliques(labels []int) {
	for f, c := range d.cliques {
		c.clamped = d.Terms[f].clamp(c.clamped, labels)
		c.conditional.Reset(c.clamped)
	}
}

// assign gives node i a label, also in the cliques.
func (d *Dual) assign(labels []int, i, label int) {
	labels[i] = label
	if d.cliques == nil {
		return
	}
	for _, l := range d.LinksAt(i) {
		if c, ok := d.cliques[l.Term]; ok {
			c.conditional.Visit(int(l.Position))
			minsum.Clamp(c.clamped[l.offset:][:len(d.Unary[i])], label)
		}
	}
}
