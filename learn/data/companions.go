package data

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"mrfopt/internal/base/disjoint"
)

// ReadGroups gives groups to the table that was read last. Each line lists the tracks of one group, and lines that share
// a track are one group. A line names no sequence, so each of its ids must stand for one person in the whole table.
func (s *Set) ReadGroups(r io.Reader, name string) error {
	return s.parse(r, name, func(text []byte) error {
		if s.Format != Table || s.Columns.Track == "" {
			return errors.New("groups of tracks need a table with a track column")
		}
		lines := strings.Split(string(text), "\n")
		lineOf, joined := map[string]int{}, disjoint.New(len(lines))
		for k, line := range lines {
			line, _, _ = strings.Cut(" "+line, " # ")
			for _, cell := range strings.FieldsFunc(line, func(c rune) bool { return unicode.IsSpace(c) || c == ',' || c == ';' }) {
				track := s.Columns.member(unquote(cell))
				if track == "" { // it pads a short line
					continue
				}
				if earlier, ok := lineOf[track]; ok {
					joined.Join(earlier, k)
				}
				lineOf[track] = k
			}
		}
		if err := s.checkUnique(lineOf); err != nil {
			return err
		}
		matched := false
		for _, f := range s.latest {
			f.HasGroups = true
			for i := range f.Nodes {
				node := &f.Nodes[i]
				node.Group = ""
				if line, listed := lineOf[node.Track]; listed {
					node.Group, matched = strconv.Itoa(joined.Find(line)), true
				}
			}
		}
		if !matched {
			return fmt.Errorf("none of its ids is in column %s", s.Columns.Track)
		}
		return nil
	})
}

// checkUnique refuses listed ids that occur in two recordings of the latest table: in two sequences, or in two splits at
// the same time.
func (s *Set) checkUnique(listed map[string]int) error {
	type sighting struct {
		track string
		time  float64
	}
	byTrack, byTime := map[string]*Frame{}, map[sighting]*Frame{}
	for _, f := range s.latest {
		for _, node := range f.Nodes {
			if _, ok := listed[node.Track]; !ok {
				continue
			}
			at := sighting{node.Track, f.Time}
			other := cmp.Or(byTime[at], byTrack[node.Track], f)
			if other.Sequence != f.Sequence || other != f && other.Time == f.Time {
				return fmt.Errorf("%s %.40q occurs in two recordings, in frames %.80s and %.80s, and a line does not say which it means; "+
					"give the table a column group, or each recording a table and a groups file of its own",
					s.Columns.Track, cmp.Or(node.Name, node.Track), path.Join(other.Split, other.ID()), path.Join(f.Split, f.ID()))
			}
			byTrack[node.Track], byTime[at] = f, f
		}
	}
	return nil
}

// pairTable is a sheet of pairs.
type pairTable struct {
	*sheet
	byTrack                     bool
	i, j, split, edge, distance int
	frame                       []int
	numbers                     numberColumns
	tracks                      map[*Frame]map[string]int
	listed                      map[listedPair]int
}

type listedPair struct {
	frame *Frame
	i, j  int
}

// ReadPairs lists the pairs of the table that was read last. Besides the frame's columns it has i and j, which are
// tracks or else rows of the frame counted from 0, and perhaps edge, the truth. Every other column is a feature, and
// one named distance also serves as that. A second row, from j to i, gives the features as j sees them.
func (s *Set) ReadPairs(r io.Reader, name string) error {
	return s.parse(r, name, func(text []byte) error {
		if s.Format != Table {
			return errors.New("a table of pairs needs a table of nodes")
		}
		t, err := s.openPairs(text)
		if err != nil {
			return err
		}
		frames := lo.GroupBy(s.latest, func(f *Frame) string { return f.key })
		for _, f := range s.latest {
			f.Listed, f.HasEdges = true, t.edge >= 0
		}
		for t.next() {
			found := slices.DeleteFunc(slices.Clone(frames[t.key(t.frame)]), func(f *Frame) bool {
				return t.split >= 0 && f.Split != s.Columns.id(t.name(t.split))
			})
			if len(found) != 1 {
				t.fail(-1, fmt.Errorf("%d frames have this key", len(found)))
			} else {
				t.add(found[0])
			}
		}
		return t.err
	})
}

func (s *Set) openPairs(text []byte) (*pairTable, error) {
	roles := slices.Concat(s.Columns.frame(), s.Columns.answers(), []string{"i", "j", "edge"})
	sheet, err := openSheet(string(text), roles, &s.Columns)
	if err != nil {
		return nil, err
	}
	t := &pairTable{
		sheet: sheet, byTrack: s.Columns.Track != "", frame: sheet.columns(s.Columns.frame()), i: sheet.column("i"), j: sheet.column("j"),
		split: sheet.optional(s.Columns.answers()[1]), edge: sheet.optional("edge"), distance: sheet.optional("distance"),
		tracks: map[*Frame]map[string]int{}, listed: map[listedPair]int{},
	}
	t.numbers.add(sheet, slices.DeleteFunc(slices.Clone(sheet.names), among(append(roles, ""))), &s.Pairs, Dense)
	return t, t.err
}

// end returns the node that a cell names.
func (t *pairTable) end(f *Frame, column int) int {
	if t.tracks[f] == nil {
		t.tracks[f] = map[string]int{}
		for i, node := range slices.Backward(f.Nodes) {
			if !t.byTrack {
				node.Track = strconv.Itoa(i)
			}
			t.tracks[f][node.Track] = i
		}
	}
	i, found := t.tracks[f][t.naming.id(t.name(column))]
	if !found || t.text(column) == "" {
		t.fail(column, fmt.Errorf("frame %s has no node %.40q", f.ID(), t.text(column)))
	}
	return i
}

func (t *pairTable) add(f *Frame) {
	pair := Pair{I: t.end(f, t.i), J: t.end(f, t.j), Features: t.numbers.read(t.sheet), Distance: t.number(t.distance)}
	pair.Reverse, pair.Edge = pair.Features, t.edge >= 0 && t.required(t.edge) > 0
	_, repeated := t.listed[listedPair{f, pair.I, pair.J}]
	earlier, reversed := t.listed[listedPair{f, pair.J, pair.I}]
	t.listed[listedPair{f, pair.I, pair.J}] = len(f.Pairs)
	switch {
	case repeated || pair.I == pair.J:
		t.fail(-1, errors.New("the pair is listed twice, or joins a node to itself"))
	case pair.Distance < 0:
		t.fail(t.distance, errors.New("it is negative"))
	case reversed:
		f.Pairs[earlier].Reverse, f.Pairs[earlier].Edge = pair.Features, f.Pairs[earlier].Edge || pair.Edge
	default:
		f.Pairs = append(f.Pairs, pair)
	}
}
