package factor

// Link is a node's place in a term.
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
