package factor

import (
	"iter"

	"mrfopt/internal/base/disjoint"
	"mrfopt/mrf"
)

// Link is a node's position in a term.
type Link struct{ Term, Position int32 }

// Links lists the terms at each node.
type Links struct {
	first []int
	links []Link
}

// NewLinks indexes terms over the given number of nodes.
func NewLinks(nodes int, terms []Term) Links {
	first := make([]int, nodes+2)
	for t := range terms {
		for _, i := range terms[t].Scope {
			first[i+2]++
		}
	}
	for i := 2; i < len(first); i++ {
		first[i] += first[i-1]
	}
	links := make([]Link, first[nodes+1])
	for t := range terms {
		for k, i := range terms[t].Scope {
			links[first[i+1]] = Link{int32(t), int32(k)}
			first[i+1]++
		}
	}
	return Links{first, links}
}

// At returns the links of node i, in the order of the terms.
func (l Links) At(i int) []Link { return l.links[l.first[i]:l.first[i+1]] }

// IsForest reports whether the fixed pairs and factors of a valid problem form a factor graph without cycles.
func IsForest(p *mrf.Problem) bool { return Acyclic(len(p.Unary), All(p)) }

// Acyclic reports whether the terms form a factor graph without cycles.
func Acyclic(nodes int, terms iter.Seq[Term]) bool {
	trees := disjoint.New(nodes)
	for t := range terms {
		for _, i := range t.Scope[1:] {
			if !trees.Join(t.Scope[0], i) {
				return false
			}
		}
	}
	return true
}
