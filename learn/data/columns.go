package data

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// Columns names the columns of a table, in any letter case. Ignore and Names apply to every format.
type Columns struct {
	// Frame is the key of a sample, by default "frame". Its last column is the time, and the others name the sequence.
	Frame []string `json:"frame,omitempty"`
	// Label, Split and Group default to the columns of those names, where they exist.
	Label string `json:"label,omitempty"`
	Split string `json:"split,omitempty"`
	Group string `json:"group,omitempty"`
	// Scene holds the label of the whole frame.
	Scene string `json:"scene,omitempty"`
	// Track identifies a person over the frames of a sequence.
	Track string `json:"track,omitempty"`
	// Features are numbers, and Scores a classifier's probabilities or logits. Both may be patterns, as in path.Match.
	Features []string `json:"features,omitempty"`
	Scores   []string `json:"scores,omitempty"`
	// Categories give a feature for each of their values. "r+g+b" gives one for each combination.
	Categories []string `json:"categories,omitempty"`
	// Box is left, top, right and bottom; if BoxSized, the last two are the width and height. Position is x and y.
	Box      []string `json:"box,omitempty"`
	BoxSized bool     `json:"box_sized,omitempty"`
	Position []string `json:"position,omitempty"`
	Velocity []string `json:"velocity,omitempty"`
	Pose     string   `json:"pose,omitempty"`
	// Angle is the direction that a person faces, from +x towards +y: in radians, or in degrees if Degrees is set.
	Angle   string `json:"angle,omitempty"`
	Degrees bool   `json:"degrees,omitempty"`
	// Ignore lists labels that are neither learned nor scored, and Names renames labels.
	Ignore []string          `json:"ignore,omitempty"`
	Names  map[string]string `json:"names,omitempty"`
	// Version1Names keeps the rules under which a model of version 1 was trained: numbers in ids compare as text,
	// categories have no letter case, and NA is a class.
	Version1Names bool `json:"version_1_names,omitempty"`
}

// Located reports whether nodes have places.
func (c *Columns) Located() bool { return len(c.Box)+len(c.Position) > 0 }

// Check reports why the columns cannot work on any table, if so.
func (c *Columns) Check() error {
	switch {
	case len(c.Box) != 0 && len(c.Box) != 4:
		return fmt.Errorf("a box needs 4 columns, not %q", c.Box)
	case len(c.Position) != 0 && len(c.Position) != 2 || len(c.Velocity) != 0 && len(c.Velocity) != 2:
		return errors.New("a position or a velocity needs 2 columns")
	case len(c.Box) > 0 && len(c.Position) > 0:
		return errors.New("give a box or a position, not both")
	case c.Degrees && c.Angle == "":
		return errors.New("degrees need a column of angles")
	case len(c.Velocity) > 0 && !c.Located():
		return errors.New("a velocity needs a box or a position")
	case slices.Contains(slices.Concat(c.Frame, c.Features, c.Scores, c.categoryColumns(), c.Box, c.Position, c.Velocity), ""):
		return errors.New("a column's name is empty")
	}
	return nil
}

func (c *Columns) categoryColumns() []string {
	return lo.FlatMap(c.Categories, func(category string, _ int) []string { return strings.Split(category, "+") })
}

func (c *Columns) frame() []string { return lo.CoalesceSliceOrEmpty(c.Frame, []string{"frame"}) }

// answers lists the columns that hold the truth or the split, and so are never features.
func (c *Columns) answers() []string {
	return []string{cmp.Or(c.Label, "label"), cmp.Or(c.Split, "split"), cmp.Or(c.Group, "group"), c.Scene}
}

// roles lists the columns that are named for a purpose other than being a number.
func (c *Columns) roles() []string {
	return slices.Concat(c.answers(), c.frame(), []string{c.Track, c.Pose, c.Angle}, c.Box, c.Position, c.Velocity, c.categoryColumns())
}

func among(names []string) func(string) bool {
	set := lo.KeyBy(names, columnName)
	return func(name string) bool { return lo.HasKey(set, columnName(name)) }
}

// resolve replaces patterns by the columns that they match, leaving out those that have another role.
func (c *Columns) resolve(s *sheet) error {
	scores, scoresErr := expand(c.Scores, s, among(c.roles()))
	numbers, numbersErr := expand(c.Features, s, among(append(c.roles(), scores...)))
	if err := cmp.Or(scoresErr, numbersErr); err != nil {
		return err
	}
	c.Scores, c.Features = scores, numbers
	inputs := slices.Concat(c.Features, c.Scores, c.categoryColumns(), c.Box, c.Position, c.Velocity)
	if !c.Version1Names {
		inputs = append(inputs, c.Pose, c.Angle)
	}
	isAnswer := among(c.answers())
	k := slices.IndexFunc(inputs, func(name string) bool { return name != "" && isAnswer(name) })
	if k >= 0 {
		return fmt.Errorf("column %s holds the answer or the split, and cannot be a feature", inputs[k])
	}
	return nil
}

func expand(patterns []string, s *sheet, taken func(string) bool) (names []string, err error) {
	for _, pattern := range patterns {
		matches := []string{columnName(pattern)}
		if !s.has(pattern) && strings.ContainsAny(pattern, "*?[") {
			matches = slices.DeleteFunc(slices.Clone(s.names), func(name string) bool {
				matched, _ := path.Match(columnName(pattern), name) // a malformed pattern matches nothing
				return !matched || name == "" || taken(name)
			})
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("no column matches %q", pattern)
		}
		names = append(names, matches...)
	}
	return lo.Uniq(names), nil
}
