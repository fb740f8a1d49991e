package data

import (
	"fmt"
	"strings"
)

// checkRepeats refuses frames that often hold one track twice, as they do when the key of a frame lacks a column.
// A slip here and there is common in annotations, and passes.
func (c *Columns) checkRepeats(frames []*Frame) error {
	const slips, share = 2, 0.02
	var tracked, repeats int
	var example string
	for _, f := range frames {
		seen := make(map[string]bool, len(f.Nodes))
		for _, node := range f.Nodes {
			if node.Track == "" {
				continue
			}
			tracked++
			if seen[node.Track] {
				repeats++
			}
			if repeats == 1 && example == "" {
				example = fmt.Sprintf("%s %.40q in frame %.80s", c.Track, node.Name, f.ID())
			}
			seen[node.Track] = true
		}
	}
	if repeats <= slips || float64(repeats) <= share*float64(tracked) {
		return nil
	}
	return fmt.Errorf("%d of %d rows repeat a track within a frame, such as %s, so %s does not name one frame; "+
		"name the frame by the columns of the sequence and then the time, and mark rows without a track by -1",
		repeats, tracked, example, strings.Join(c.frame(), ","))
}

// numberFrames gives times to frames whose names are not numbers, by the order in which they first appear. It refuses
// an order that the rows of a track contradict.
func numberFrames(frames []*Frame) error {
	type sighting struct {
		frame *Frame
		row   int
	}
	var err error
	last := map[TrackID]sighting{}
	for k, f := range frames {
		f.Time = float64(k)
		for _, node := range f.Nodes {
			track := f.TrackID(&node)
			before := last[track]
			if node.Track == "" || before.frame == f {
				continue
			}
			if node.Row < before.row && err == nil {
				err = fmt.Errorf("the order of frames %.80s and %.80s is unclear; number the frames, or sort the rows by time", before.frame.ID(), f.ID())
			}
			last[track] = sighting{f, node.Row}
		}
	}
	return err
}
