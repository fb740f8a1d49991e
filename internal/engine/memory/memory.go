// Package memory has what the solvers' estimates of their memory share. Each solver states its own need beside the code
// that allocates, and takes it from what the limit has left.
package memory

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"mrfopt/mrf"
)

// Available is the bytes that this process may fill: the least that the machine, its cgroup and ulimit allow.
var Available = available()

func available() int64 {
	least := uint64(math.MaxInt64)
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, FromUlimit} {
		if limit, err := provider(); err == nil {
			least = min(least, limit)
		}
	}
	return int64(least)
}

// ErrTooLarge is wrapped by every ShortageError.
var ErrTooLarge = errors.New("too large")

// ShortageError is the refusal of work that would pass a limit.
type ShortageError struct {
	What        string
	Need, Limit int64
}

// Error adds a twentieth to the need, so that the rounded amount is enough as a limit.
func (s *ShortageError) Error() string {
	return fmt.Sprintf("%v: %s needs about %s, and the memory limit is %s",
		ErrTooLarge, s.What, humanize.Bytes(uint64(s.Need+s.Need/20)), humanize.Bytes(uint64(max(s.Limit, 0))))
}

func (*ShortageError) Unwrap() error { return ErrTooLarge }

// Take returns what is left of the limit beside the need, and a *ShortageError if that is negative.
func Take(limit, need int64, what string) (left int64, err error) {
	if need > limit {
		err = &ShortageError{what, need, limit}
	}
	return limit - need, err
}

// CheckListing refuses to list nodes and pairs that alone would pass the limit, and says about what solving them takes.
func CheckListing(limit int64, nodes, labels, pairs int) (err error) {
	const node, pair, solvedNode, solvedPair = 24, int(unsafe.Sizeof(mrf.Pair{})), 400, 100
	if int64(nodes*(node+8*labels)+pairs*pair) > limit {
		_, err = Take(limit, int64(nodes*(solvedNode+8*labels)+pairs*(solvedPair+8*labels)), "solving the problem")
	}
	return err
}

// OfGrid returns about the bytes of a valid grid, with the arrays that it came from and the answers at each pixel.
func OfGrid(g *mrf.Grid) int64 {
	const perPixel, perCost = 40, 12
	pixels, _ := g.Counts()
	costs := len(g.Unary)
	for _, d := range g.Directions {
		costs += len(d.Weights)
	}
	return int64(perPixel*pixels + perCost*costs)
}

// OfProblem returns about the bytes of a valid problem, with what every method adds: the checks and answers at each node,
// and each table sorted or packed.
func OfProblem(p *mrf.Problem) int64 {
	const perNode, perTable, perEntry = 80, 64, 3 * 8
	bytes := perNode*len(p.Unary) + int(unsafe.Sizeof(mrf.Pair{}))*len(p.Pairs) + int(unsafe.Sizeof(mrf.Factor{}))*len(p.Factors)
	for _, costs := range p.Unary {
		bytes += 8 * len(costs)
	}
	// A map would take longer than the solve of a tiny problem, or than this pass over an image with its few tables.
	const fewTerms, smallTable = 1000, 100
	var first [16]*float64
	known, later, tiny := first[:0], map[*float64]bool{}, len(p.Pairs)+len(p.Factors) <= fewTerms
	count := func(costs []float64) {
		switch {
		case len(costs) == 0 || slices.Contains(known, &costs[0]) || later[&costs[0]]:
			return
		case len(known) < len(first):
			known = append(known, &costs[0])
		case !tiny || len(costs) > smallTable:
			later[&costs[0]] = true
		}
		bytes += perTable + perEntry*len(costs)
	}
	for e := range p.Pairs {
		count(p.Pairs[e].Cost.Table.Cost)
	}
	for _, f := range p.Factors {
		count(f.Cost)
		bytes += 8 * len(f.Scope)
	}
	for _, c := range p.Constraints {
		bytes += int(unsafe.Sizeof(c)) + 24*len(c.Labels) + 16*len(c.Edges)
	}
	return int64(bytes)
}
