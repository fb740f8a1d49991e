package track

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/samber/lo"

	"mrfopt/infer"
	"mrfopt/learn/metrics"
	"mrfopt/mrf"
)

// Unknown is the true track of a row that is not labelled.
const Unknown = -1

// Lineage says which track each detection is on. A track ends where it divides or merges.
type Lineage struct {
	// Track has that of each row: a number from 1, or 0 for clutter.
	Track []int
	// Parent has the track that each row's track comes from, or 0. After a merge, OtherParent has the second one.
	// Either may be nil.
	Parent, OtherParent []int
}

// LineageColumns has the names of a lineage's columns in a table.
var LineageColumns = []string{"track", "parent", "other_parent"}

// Columns returns those that the lineage has, in the order of their names.
func (l Lineage) Columns() [][]int {
	return lo.DropRightWhile([][]int{l.Track, l.Parent, l.OtherParent}, func(column []int) bool { return column == nil })
}

// inTime returns the rows in the order of their frames.
func inTime(frame []float64) []int32 {
	rows := lo.RangeFrom[int32](0, len(frame))
	slices.SortFunc(rows, func(i, j int32) int { return cmp.Or(cmp.Compare(frame[i], frame[j]), cmp.Compare(i, j)) })
	return rows
}

// lineageOf numbers the tracks of some links, in the order of their starts.
func lineageOf(frame []float64, links []Link, isKept func(int32) bool) Lineage {
	chains, _ := chainsOf(links, len(frame))
	l, tracks := Lineage{Track: make([]int, len(frame)), Parent: make([]int, len(frame))}, 0
	for _, i := range inTime(frame) {
		if before := chains[backward][i]; before != none {
			l.Track[i] = l.Track[before]
		} else if isKept(i) {
			tracks++
			l.Track[i] = tracks
		}
	}
	for _, fork := range links {
		if chains[forward][fork.From] != none {
			continue
		}
		parents := &l.Parent
		if l.Parent[fork.To] != 0 {
			parents = &l.OtherParent
		}
		if *parents == nil {
			*parents = make([]int, len(frame))
		}
		for i := fork.To; i != none; i = chains[forward][i] {
			(*parents)[i] = l.Track[fork.From]
		}
	}
	return l
}

// ReadLineage reads the tracks in a table, and their parents in the further columns, if any. Tracks may have any names.
// The track 0 or −1 is clutter, and an empty cell is Unknown.
func ReadLineage(t Table, track string, parents ...string) (Lineage, error) {
	names := []string{"0", "-1"}
	for _, column := range append([]string{track}, parents...) {
		own, err := t.Names(column)
		if err != nil {
			return Lineage{}, err
		}
		names = append(names, own...)
	}
	numbers, _ := numberNames(names)
	for k, number := range numbers {
		if number > 0 {
			numbers[k]--
		}
	}
	columns := append(slices.Collect(slices.Chunk(numbers[2:], max(1, len(numbers[2:])/(1+len(parents))))), nil, nil, nil)
	return Lineage{columns[0], columns[1], columns[2]}, nil
}

// Links returns the links of a lineage in order: between the successive detections of each track, and from the last of a
// parent to the first of its child.
func (l Lineage) Links(d *Detections) (links []Link, err error) {
	frame := d.Frame
	if len(l.Track) != len(frame) || max(len(l.Parent), len(l.OtherParent)) > len(frame) {
		return nil, fmt.Errorf("there are tracks for %d rows, and frames for %d", len(l.Track), len(frame))
	}
	first, last := map[int]int32{}, map[int]int32{}
	for _, i := range inTime(frame) {
		if before, met := last[l.Track[i]]; met {
			links = append(links, Link{From: before, To: i})
		} else {
			first[l.Track[i]] = i
		}
		if l.Track[i] > 0 {
			last[l.Track[i]] = i
		}
	}
	for _, parents := range [2][]int{l.Parent, l.OtherParent} {
		for i, parent := range parents {
			if mother, met := last[parent]; met && l.Track[i] > 0 && parent != l.Track[i] {
				links = append(links, Link{From: mother, To: first[l.Track[i]]})
			}
		}
	}
	links = distinct(len(frame), links)
	if e := slices.IndexFunc(links, func(x Link) bool { return frame[x.From] >= frame[x.To] }); e >= 0 {
		return nil, fmt.Errorf("%s: its track, or that track's parent, is also in frame %g (%s)",
			d.rowName(int(links[e].To)), frame[links[e].From], d.rowName(int(links[e].From)))
	}
	return links, nil
}

// Counts scores tracks against the true ones.
type Counts struct {
	// Identity counts the detections whose track is the one matched to their true track, as IDF1 does. Link counts the
	// links, and Division the mothers with the first detections of both daughters.
	Identity, Link, Division metrics.Counts
}

// Add counts the tracks of one more video. Rows whose truth is Unknown are left out.
func (c *Counts) Add(ctx context.Context, d *Detections, truth, found Lineage) error {
	found.Track = slices.Clone(found.Track)
	for i, track := range truth.Track[:min(len(truth.Track), len(found.Track))] {
		if track == Unknown {
			found.Track[i] = Unknown
		}
	}
	trueLinks, trueErr := truth.Links(d)
	foundLinks, foundErr := found.Links(d)
	if err := cmp.Or(trueErr, foundErr); err != nil {
		return err
	}
	metrics.Count(&c.Link, trueLinks, foundLinks)
	metrics.Count(&c.Division, divisions(trueLinks), divisions(foundLinks))
	return c.addIdentities(ctx, truth.Track, found.Track)
}

// divisions returns each mother and her two daughters, given links in order.
func divisions(links []Link) (all [][3]int32) {
	for e := 1; e < len(links); e++ {
		if links[e].From == links[e-1].From {
			all = append(all, [3]int32{links[e].From, links[e-1].To, links[e].To})
		}
	}
	return all
}

// addIdentities matches true tracks with found ones, so that they share the most detections.
func (c *Counts) addIdentities(ctx context.Context, truth, found []int) error {
	isTrack := func(track int) bool { return track > 0 }
	c.Identity.True += lo.CountBy(truth, isTrack)
	c.Identity.Predicted += lo.CountBy(found, isTrack)
	// The true tracks are the nodes up to first, and the found ones follow.
	first, gain := lo.Max(truth)+1, &mrf.Table{Rows: 1, Cols: 1, Cost: []float64{-1}}
	p := &mrf.Problem{MaxDegree: []int{1}, Unary: slices.Repeat([][]float64{{0}}, max(first+lo.Max(found)+1, 1))}
	for two, shared := range lo.CountValues(lo.Zip2(truth, found)) {
		if isTrack(two.A) && isTrack(two.B) {
			p.Pairs = append(p.Pairs, mrf.Pair{I: two.A, J: first + two.B, Cost: gain.Times(float64(shared))})
		}
	}
	result, err := infer.Solve(ctx, p, infer.Settings{})
	c.Identity.Both -= int(result.Energy)
	return cmp.Or(err, ctx.Err())
}

// Unbroken returns the lineage as the Cell Tracking Challenge has it: a track ends at a missed frame, and is the parent
// of its continuation. Its text is the content of res_track.txt.
func (t *Tracks) Unbroken() (l Lineage, text string, err error) {
	if t.OtherParent != nil || slices.ContainsFunc(t.frame, func(frame float64) bool { return frame < 0 || frame != math.Floor(frame) }) {
		return l, "", errors.New("the format of the Cell Tracking Challenge has no merges, and its frames are whole numbers from 0")
	}
	chains, _ := chainsOf(t.Links, len(t.frame))
	whole := slices.DeleteFunc(slices.Clone(t.Links), func(x Link) bool { return chains[forward][x.From] == none || t.frame[x.To] > t.frame[x.From]+1 })
	l = lineageOf(t.frame, whole, func(i int32) bool { return t.Track[i] > 0 })
	lines := make([][3]int, slices.Max(l.Track)+1) // the first frame, the last, and the parent
	for _, i := range slices.Backward(inTime(t.frame)) {
		lines[l.Track[i]][0], lines[l.Track[i]][1] = int(t.frame[i]), max(lines[l.Track[i]][1], int(t.frame[i]))
	}
	for _, x := range t.Links {
		if l.Track[x.From] != l.Track[x.To] {
			lines[l.Track[x.To]][2] = l.Track[x.From]
		}
	}
	for i, track := range l.Track {
		l.Parent[i] = lines[track][2]
	}
	var written []byte
	for track, line := range lines[1:] {
		written = fmt.Appendln(written, track+1, line[0], line[1], line[2])
	}
	return l, string(written), nil
}

// WriteMOT writes the tracks of some boxes in the format of MOTChallenge.
func (l Lineage) WriteMOT(w io.Writer, d *Detections) error {
	if len(d.Size) == 0 {
		return errors.New("the format of MOTChallenge needs boxes")
	}
	out := bufio.NewWriter(w)
	for _, i := range inTime(d.Frame) {
		width, height, score := d.Size[0][i], d.Size[1][i], 1.0
		if d.Score != nil {
			score = d.Score[i]
		}
		if l.Track[i] > 0 {
			fmt.Fprintf(out, "%.10g,%d,%.10g,%.10g,%.10g,%.10g,%g,-1,-1,-1\n", d.Frame[i], l.Track[i],
				d.Position[0][i]-width/2, d.Position[1][i]-height/2, width, height, score)
		}
	}
	return out.Flush()
}
