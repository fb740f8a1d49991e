package data

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"mrfopt/learn"
)

// table is a sheet of nodes, with the places of its columns.
type table struct {
	*sheet
	set                                            *Set
	label, split, group, scene, track, pose, angle int
	frame, box, position, velocity                 []int
	numbers                                        numberColumns
	categories                                     [][]int
}

// numberColumns is columns of dense features, and the feature of each.
type numberColumns struct {
	places   []int
	features []int32
}

func (n *numberColumns) add(s *sheet, names []string, vocabulary *Vocabulary, kind Kind) {
	for _, name := range names {
		n.places, n.features = append(n.places, s.column(name)), append(n.features, int32(vocabulary.add(name, kind)))
	}
}

// read returns the current row's values. Rows that have them all share their indices.
func (n *numberColumns) read(s *sheet) learn.Vector {
	values := lo.Map(n.places, func(place, _ int) float64 { return s.number(place) })
	if !slices.ContainsFunc(values, math.IsNaN) {
		return learn.Vector{Index: slices.Clip(n.features), Value: values}
	}
	isGiven := func(_ int32, k int) bool { return !math.IsNaN(values[k]) }
	return learn.Vector{Index: lo.Filter(n.features, isGiven), Value: slices.DeleteFunc(slices.Clone(values), math.IsNaN)}
}

func (s *Set) openTable(text []byte) (*table, error) {
	c := &s.Columns
	if err := c.Check(); err != nil {
		return nil, err
	}
	sheet, err := openSheet(string(text), slices.Concat(c.roles(), c.Features, c.Scores), c)
	if err != nil {
		return nil, err
	}
	t := &table{sheet: sheet, set: s, frame: sheet.columns(c.frame())}
	if err := cmp.Or(sheet.err, c.resolve(sheet)); err != nil {
		return nil, err
	}
	answer := func(named, usual string) int {
		if s.Unlabelled || named == "" {
			return t.optional(cmp.Or(named, usual))
		}
		return t.column(named)
	}
	t.label, t.split, t.group, t.scene = answer(c.Label, "label"), answer(c.Split, "split"), answer(c.Group, "group"), answer(c.Scene, "")
	t.track, t.pose, t.angle = t.column(c.Track), t.column(c.Pose), t.column(c.Angle)
	t.box, t.position, t.velocity = t.columns(c.Box), t.columns(c.Position), t.columns(c.Velocity)
	t.numbers.add(sheet, c.Scores, &s.Nodes, Score)
	t.numbers.add(sheet, c.Features, &s.Nodes, Dense)
	for _, category := range c.Categories {
		t.categories = append(t.categories, t.columns(strings.Split(category, "+")))
	}
	return t, t.err
}

// readTable gathers the rows of each frame, wherever they stand. The split is part of a frame's key.
func (s *Set) readTable(text []byte) error {
	t, err := s.openTable(text)
	if err != nil {
		return err
	}
	frames := map[string]*Frame{}
	for t.next() {
		key := t.key(t.frame) + s.Columns.id(t.name(t.split))
		f := frames[key]
		if f == nil {
			f = t.newFrame()
			frames[key], s.latest = f, append(s.latest, f)
		}
		scene := s.Columns.className(t.name(t.scene))
		if f.Scene == "" {
			f.Scene = scene
		} else if scene != "" && Fold(scene) != Fold(f.Scene) {
			t.fail(t.scene, fmt.Errorf("%.40q differs from %.40q earlier in the frame", scene, f.Scene))
		}
		s.addNode(f, t.node())
	}
	var disorder error
	if slices.ContainsFunc(s.latest, func(f *Frame) bool { return math.IsNaN(f.Time) }) {
		disorder = numberFrames(s.latest)
	}
	if t.err != nil || s.Columns.Version1Names {
		return t.err
	}
	return cmp.Or(s.Columns.checkRepeats(s.latest), disorder)
}

func (t *table) newFrame() *Frame {
	f := &Frame{Split: t.naming.id(t.name(t.split)), Time: math.NaN(), HasGroups: t.group >= 0, key: t.key(t.frame)}
	f.Key = lo.Map(t.frame, func(column, _ int) string { return t.name(column) })
	last := len(t.frame) - 1
	f.Sequence = strconv.Itoa(t.set.files) + "\x00" + t.key(t.frame[:last])
	if time, err := number(f.Key[last]); err == nil {
		f.Time = time
	}
	if missing(f.Key[last]) && !t.naming.Version1Names {
		t.fail(t.frame[last], errors.New("the value is missing; every row must name its frame"))
	}
	return f
}

func (t *table) node() Node {
	node := Node{
		Label: t.set.label(t.name(t.label)), Group: t.naming.member(t.name(t.group)), Track: t.naming.member(t.name(t.track)),
		Features: t.numbers.read(t.sheet), Pose: t.readPose(), VX: math.NaN(), VY: math.NaN(),
	}
	if node.Track != "" && !t.naming.Version1Names {
		node.Name = t.text(t.track)
	}
	node.Angle, node.HasAngle = t.readAngle()
	for k, columns := range t.categories {
		name := columnName(t.set.Columns.Categories[k])
		for _, column := range columns {
			name += "=" + t.naming.category(t.name(column))
		}
		node.Features.Add(t.set.Nodes.add(name, Sparse), 1)
	}
	if len(t.position) > 0 {
		node.X, node.Y = t.required(t.position[0]), t.required(t.position[1])
	}
	if len(t.velocity) > 0 {
		node.VX, node.VY = t.number(t.velocity[0]), t.number(t.velocity[1])
	}
	if len(t.box) > 0 {
		left, top := t.required(t.box[0]), t.required(t.box[1])
		node.Width, node.Height = t.required(t.box[2]), t.required(t.box[3])
		if !t.set.Columns.BoxSized {
			node.Width, node.Height = node.Width-left, node.Height-top
		}
		node.X, node.Y = left+node.Width/2, top+node.Height/2
		if node.Width < 0 || node.Height <= 0 {
			t.fail(-1, errors.New("the box has no area; are its last two columns a corner, or a width and height?"))
		}
	}
	return node
}

// readAngle returns radians. More than two turns of those are taken for degrees that were not declared.
func (t *table) readAngle() (angle float64, known bool) {
	switch angle = t.number(t.angle); {
	case math.IsNaN(angle):
		return 0, false
	case t.naming.Degrees:
		angle *= math.Pi / 180
	case math.Abs(angle) > 4*math.Pi:
		t.fail(t.angle, fmt.Errorf("%g is too large for radians; if the angles are in degrees, set the option degrees", angle))
	}
	return angle, true
}

var (
	poses   = []string{"right", "front-right", "front", "front-left", "left", "back-left", "back", "back-right"}
	hyphens = strings.NewReplacer("_", "-", " ", "-")
)

func (t *table) readPose() int {
	cell := Fold(t.name(t.pose))
	if missing(cell) {
		return 0
	}
	if pose, err := strconv.Atoi(cell); err == nil && pose >= 0 && pose <= len(poses) {
		return pose
	}
	pose := 1 + slices.Index(poses, hyphens.Replace(cell))
	if pose == 0 {
		t.fail(t.pose, fmt.Errorf("%.40q is not 1 to 8, 0 for missing, or one of %v", cell, poses))
	}
	return pose
}
