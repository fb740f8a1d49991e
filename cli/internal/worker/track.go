package worker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"mrfopt/infer"
	"mrfopt/internal/exchange/arrayform"
	"mrfopt/internal/exchange/ndarray"
	"mrfopt/learn"
	"mrfopt/track"
)

// columns is a group of arrays as a track.Table.
type columns []ndarray.Array

func (c columns) find(name string) int {
	if k := slices.IndexFunc(c, func(a ndarray.Array) bool { return a.Name == name }); k >= 0 {
		return k
	}
	return slices.IndexFunc(c, func(a ndarray.Array) bool { return strings.EqualFold(strings.TrimSpace(a.Name), name) })
}

func (c columns) Has(name string) bool { return c.find(name) >= 0 }
func (columns) Place(row int) string   { return fmt.Sprint("row ", row) }

func (c columns) Names(name string) ([]string, error) {
	if !c.Has(name) {
		return nil, fmt.Errorf("there is no column %q", name)
	}
	a := &c[c.find(name)]
	names := make([]string, a.Shape[0])
	for row := range names {
		if a.IsText() || !math.IsNaN(a.At(row)) {
			names[row] = a.Text(row)
		}
	}
	return names, nil
}

func (c columns) Numbers(name string) ([]float64, error) {
	if k := c.find(name); k >= 0 && !c[k].IsText() {
		return c[k].Floats(), nil
	}
	names, err := c.Names(name)
	numbers := make([]float64, len(names))
	for row, text := range names {
		if numbers[row], err = strconv.ParseFloat(cmp.Or(text, "nan"), 64); err != nil {
			return nil, fmt.Errorf("row %d: column %s: %.40q is not a number", row, name, text)
		}
	}
	return numbers, err
}

// links is a group of arrays whose rows are links, and not detections.
type links struct{ columns }

func (links) Place(row int) string { return fmt.Sprint("link ", row) }

// bytes returns the memory of the only array in a group, or nil if there is none.
func (c *call) bytes(group string) (data []byte) {
	for _, a := range c.Groups[group] {
		_, data = a.Raw()
	}
	return data
}

func bytesArray(name string, data []byte) ndarray.Array {
	return ndarray.New(name, "|u1", []int{len(data)}, false, data)
}

func (c *call) solver() infer.Settings {
	settings := c.options.Settings
	settings.Workers, settings.Validated = c.options.Jobs, false
	return settings
}

// trackingJob is the JSON in the group "job". Its members have the names of the Go fields, and of those in a model's file.
type trackingJob struct {
	Columns  track.Columns
	Truth    track.TruthColumns
	Options  track.Options
	Training learn.Settings
	Doubts   int
}

func (c *call) job() (j trackingJob, err error) {
	err = json.Unmarshal(c.bytes("job"), &j)
	j.Options.Solver, j.Training.Inference = c.solver(), c.solver()
	return j, err
}

func (c *call) track() error {
	j, err := c.job()
	o := &j.Options
	if model := c.bytes("model"); model != nil && err == nil {
		if o.Model, err = track.ReadModel(bytes.NewReader(model), "model"); err == nil {
			j.Columns = j.Columns.Over(o.Model.Columns)
		}
	}
	if own := c.Groups["links"]; own != nil && err == nil {
		o.Links, err = track.ReadLinks(links{own})
	}
	if rivals := c.Groups["rivals"]; rivals != nil && err == nil {
		o.Rivals, err = track.ReadRivals(columns(rivals))
	}
	o.Costs = lo.SliceToMap(c.Groups["costs"], func(cost ndarray.Array) (string, float64) { return cost.Name, cost.At() })
	d, tableErr := j.Columns.Read(columns(c.Groups["table"]))
	if err := cmp.Or(err, tableErr); err != nil {
		return err
	}
	tracks, err := track.Run(c.ctx, d, *o)
	if err != nil {
		return err
	}
	places := []ndarray.Array{ndarray.Of("t", d.Frame, len(d.Frame))}
	for a, column := range d.Position {
		places = append(places, ndarray.Of("xyz"[a:a+1], column, len(column)))
	}
	c.reply.Record(nil, places...)
	return c.replyTracks(tracks)
}

func lineageArrays(l track.Lineage) []ndarray.Array {
	return lo.Map(l.Columns(), func(column []int, k int) ndarray.Array {
		return ndarray.OfInts(track.LineageColumns[k], column, len(column))
	})
}

// replyTracks adds three records: the new columns, the result, and the rest. That includes the saved tracks, which the
// client sends back with each later call about them.
func (c *call) replyTracks(t *track.Tracks) error {
	arrays := lineageArrays(t.Lineage)
	if t.State != nil {
		arrays = append(arrays, ndarray.Of("track_state", t.State, len(t.State)))
	}
	c.reply.Record(nil, arrays...)
	c.reply.Result(&t.Result)
	estimates, err := json.Marshal(t.Estimates)
	saved, savingErr := t.MarshalBinary()
	c.reply.Record(func() {
		c.reply.Text("summary", t.String())
		c.reply.Raw("estimates", estimates)
	}, bytesArray("saved", saved))
	return cmp.Or(err, savingErr)
}

// onTracks makes a call of a function of the saved tracks.
func onTracks(answer func(*call, *track.Tracks) error) func(*call) error {
	return func(c *call) error {
		var t track.Tracks
		if err := t.UnmarshalBinary(c.bytes("saved")); err != nil {
			return fmt.Errorf("the tracks are of another release; track the table again: %w", err)
		}
		return answer(c, &t)
	}
}

func (c *call) correct(before *track.Tracks) error {
	join, joinErr := track.ReadLinks(links{c.Groups["link"]})
	cut, cutErr := track.ReadLinks(links{c.Groups["cut"]})
	if err := cmp.Or(joinErr, cutErr); err != nil {
		return err
	}
	after, err := before.Correct(c.ctx, join, cut, c.solver())
	if err != nil {
		return err
	}
	added, removed := after.Changes(before)
	return cmp.Or(c.replyJSON([2][]track.Link{added, removed}), c.replyTracks(after))
}

func (c *call) replyJSON(value any) error {
	text, err := json.Marshal(value)
	c.reply.Record(func() { c.reply.Raw("value", text) })
	return err
}

func (c *call) doubts(t *track.Tracks) error {
	j, err := c.job()
	if err != nil {
		return err
	}
	doubts, unsettled, err := t.Doubts(c.ctx, j.Doubts, c.solver())
	return cmp.Or(err, c.replyJSON(doubts), c.replyJSON(unsettled))
}

func (c *call) trackingProblem(t *track.Tracks) error {
	arrays, err := arrayform.Encode(t.Problem())
	c.reply.Record(nil, arrays...)
	return err
}

func (c *call) unbroken(t *track.Tracks) error {
	l, text, err := t.Unbroken()
	c.reply.Record(func() { c.reply.Text("text", text) }, lineageArrays(l)...)
	return err
}

func (c *call) trainTracker() error {
	j, err := c.job()
	examples := make([]track.Example, len(c.Problems))
	for k := 0; k < len(examples) && err == nil; k++ {
		if examples[k], err = j.Truth.Read(columns(c.Problems[k]), j.Columns); err != nil {
			err = fmt.Errorf("table %d: %w", k, err)
		}
	}
	if err != nil {
		return err
	}
	model, err := track.Train(c.ctx, examples, j.Options, j.Training)
	if err != nil {
		return err
	}
	model.Columns, model.Truth = j.Columns, j.Truth
	var file strings.Builder
	err = model.Write(&file)
	c.reply.Record(func() { c.reply.Text("text", file.String()) })
	return err
}
