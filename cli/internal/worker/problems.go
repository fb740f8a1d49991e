package worker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mrfopt/batch"
	"mrfopt/infer"
	"mrfopt/internal/exchange/arrayform"
	"mrfopt/internal/exchange/ndarray"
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
		return c.Open(c.path(), c.evidence, c.options.Settings.MemoryLimit)
	case c.Problems != nil:
		return c.numbered(len(c.Problems), c.frame), nil
	}
	set, err := c.newSet(keywords)
	if err != nil {
		return nil, err
	}
	c.stacked = set.Batched()
	return c.numbered(set.Len(), func(k int) batch.Item { return c.item(k, func() (*arrayform.Set, error) { return set, nil }) }), nil
}

// item returns problem k of a set.
func (c *call) item(k int, arrays func() (*arrayform.Set, error)) batch.Item {
	return batch.Item{
		Decode: func() (*mrf.Problem, error) {
			set, err := arrays()
			if err == nil {
				err = set.CheckMemory(cmp.Or(c.options.Settings.MemoryLimit, infer.DefaultMemoryLimit))
			}
			if err != nil {
				return nil, err
			}
			return set.Problem(k, "")
		},
		Grid: func() (*mrf.Grid, error) {
			if set, err := arrays(); err == nil { // Otherwise Decode reports it.
				return set.Grid(k, "")
			}
			return nil, nil
		},
	}
}

// numbered returns the source of the call's count problems.
func (c *call) numbered(count int, item func(k int) batch.Item) batch.Source {
	c.count = count
	return func(yield func(batch.Item, error) bool) {
		for k := range count {
			if !yield(item(k), nil) {
				return
			}
		}
	}
}

// eachProblem calls use with each problem of the call, until the first error.
func (c *call) eachProblem(use func(*mrf.Problem) error) error {
	source, err := c.source()
	if err != nil {
		return err
	}
	for item, err := range source {
		if err != nil {
			return err
		}
		p, err := item.Decode()
		if err != nil {
			return err
		}
		if err := use(p); err != nil {
			return err
		}
	}
	return nil
}

// loneItem returns the call's only problem.
func (c *call) loneItem() (lone batch.Item, err error) {
	source, err := c.source()
	if err != nil {
		return lone, err
	}
	for item, err := range source {
		if err != nil {
			return lone, err
		}
		if c.stacked || lone.Decode != nil {
			return lone, errSeveral
		}
		lone = item
	}
	if lone.Decode == nil {
		return lone, errSeveral
	}
	return lone, nil
}

var errSeveral = errors.New("this is a batch of problems: call solve_batch, or pass them one by one. For an image, add grid=4")

func (c *call) loneProblem() (*mrf.Problem, error) {
	item, err := c.loneItem()
	if err != nil {
		return nil, err
	}
	return item.Decode()
}

func (c *call) newSet(arrays []ndarray.Array) (*arrayform.Set, error) {
	set, err := arrayform.New(arrays)
	if _, ok := errors.AsType[*arrayform.UnknownError](err); ok {
		options := strings.Join(optionNames, ", ")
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

// frame returns one of the problems that a call lists. The call's keywords supply the arrays that it lacks.
func (c *call) frame(index int) batch.Item {
	item := c.item(0, sync.OnceValues(func() (*arrayform.Set, error) { return c.arraysOfFrame(index) }))
	return batch.Item{Decode: inFrame(index, item.Decode), Grid: inFrame(index, item.Grid)}
}

func inFrame[T any](index int, decode func() (*T, error)) func() (*T, error) {
	return func() (*T, error) {
		decoded, err := decode()
		if err != nil {
			return nil, fmt.Errorf("problem %d: %w", index, err)
		}
		return decoded, nil
	}
}

func (c *call) arraysOfFrame(index int) (*arrayform.Set, error) {
	own := c.Problems[index]
	arrays := slices.Clip(own)
	for _, shared := range c.Groups["keywords"] {
		replaces := func(a ndarray.Array) bool {
			return a.Name == shared.Name || a.Name == "constraints" && strings.HasPrefix(shared.Name, "constraint_")
		}
		if !slices.ContainsFunc(own, replaces) {
			arrays = append(arrays, shared)
		}
	}
	set, err := c.newSet(withoutInitial(arrays))
	if err == nil && set.Batched() {
		err = errors.New("unary has a batch axis; pass stacked arrays as keywords, and not in a list. For an image, add grid=4")
	}
	return set, err
}
