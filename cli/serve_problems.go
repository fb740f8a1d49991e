package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrfopt/batch"
	"mrfopt/internal/arrayform"
	"mrfopt/internal/ndarray"
	"mrfopt/mrf"
)

// A problem made of a call's arrays may take freeCallBytes, or as many times their size as a file may expand to.
const freeCallBytes = 8 << 30

// path returns the file that the call names, or "".
func (c *call) path() string {
	if len(c.Groups["path"]) == 0 {
		return ""
	}
	return c.Groups["path"][0].Text()
}

// source returns the problems of a call: those of its file, one for each of its frames, or those of its keywords.
func (c *call) source() (batch.Source, error) {
	keywords := withoutInitial(c.Groups["keywords"])
	switch {
	case c.path() != "" && len(keywords) > 0:
		return nil, fmt.Errorf("%s is no option, and a file takes no arrays; change the problems that read returns", keywords[0].Name)
	case c.path() != "":
		in, err := findInputs(c.cmd, []string{c.path()})
		if err != nil {
			return nil, err
		}
		in.evidence = c.options.evidence
		return in.problems, nil
	case c.Problems != nil:
		c.count = len(c.Problems)
		return func(yield func(batch.Item, error) bool) {
			for k := range c.Problems {
				if !yield(frame{call: c, index: k}, nil) {
					return
				}
			}
		}, nil
	}
	set, err := c.newSet(keywords)
	if err != nil {
		return nil, err
	}
	c.count = set.Len()
	return func(yield func(batch.Item, error) bool) {
		for k := range set.Len() {
			if !yield(setItem{set: set, index: k}, nil) {
				return
			}
		}
	}, nil
}

func (c *call) loneProblem() (p *mrf.Problem, err error) {
	source, err := c.source()
	if err != nil {
		return nil, err
	}
	for item, err := range source {
		part, ofArrays := item.(setItem)
		isSecond := p != nil && err == nil
		if isSecond || ofArrays && part.set.Batched() {
			return nil, errors.New("this is a batch of problems: call solve_batch, or pass them one by one. For an image, add grid=4")
		}
		p, err = decode(item, err)
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (c *call) newSet(arrays []ndarray.Array) (*arrayform.Set, error) {
	set, err := arrayform.New(arrays)
	if _, ok := errors.AsType[*arrayform.UnknownError](err); ok {
		options := strings.Join(c.options.keywords(), ", ")
		return nil, fmt.Errorf("%w. The arrays are %s; initial and initial_edges. The options, which are keywords of the call, are %s",
			err, arrayform.Names(), options)
	}
	if err != nil {
		return nil, err
	}
	size := 0.0
	for _, a := range arrays {
		size += float64(a.StoredLen())
	}
	if set.ProblemBytes() > max(freeCallBytes, float64(set.Expansion())*8*size) {
		return nil, fmt.Errorf("the problem would take %.0f GiB; list the candidates in pairs, or make weights a sparse matrix", set.ProblemBytes()/(1<<30))
	}
	return set, nil
}

// inMemory completes a batch.Item that was not read from a file, and is never resumed.
type inMemory struct{}

func (inMemory) Size() int      { return 0 }
func (inMemory) Digest() uint64 { return 0 }

type setItem struct {
	inMemory
	set   *arrayform.Set
	index int
}

func (i setItem) Decode() (*mrf.Problem, error) { return i.set.Problem(i.index, "") }

// frame is one of the problems that a call lists. The call's keywords supply the arrays that it lacks.
type frame struct {
	inMemory
	call  *call
	index int
}

func (f frame) Decode() (p *mrf.Problem, err error) {
	own := f.call.Problems[f.index]
	arrays := slices.Clip(own)
	for _, shared := range f.call.Groups["keywords"] {
		if !slices.ContainsFunc(own, func(a ndarray.Array) bool { return a.Name == shared.Name }) {
			arrays = append(arrays, shared)
		}
	}
	set, err := f.call.newSet(withoutInitial(arrays))
	if err == nil && set.Batched() {
		err = errors.New("unary has a batch axis; pass stacked arrays as keywords, and not in a list. For an image, add grid=4")
	}
	if err == nil {
		p, err = set.Problem(0, "")
	}
	if err != nil {
		return nil, fmt.Errorf("problem %d: %w", f.index, err)
	}
	return p, nil
}
