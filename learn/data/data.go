// Package data reads labelled data: tables with a row for each node, SVM-HMM files, and JSON graphs.
// Labels and features keep their names; package features numbers them.
package data

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"mrfopt/internal/exchange/files"
	"mrfopt/learn"
)

// Limits on input.
const (
	maxBytes    = 2 << 30 // of one file, unpacked
	maxColumns  = 100_000
	maxFeatures = 10_000_000 // distinct names
)

// Format is a kind of file.
type Format string

// The formats.
const (
	Table  Format = "table"
	SVMHMM Format = "SVM-HMM"
	JSON   Format = "JSON"
)

// Set is the frames of one or more files of the same format.
type Set struct {
	// Columns says how to read tables. Reading the first one replaces its patterns by the columns that they match.
	Columns Columns
	// Unlabelled allows a table to lack the columns named for the label, split, group and scene.
	Unlabelled bool
	Format     Format
	Frames     []*Frame
	// Nodes, Pairs and Cliques name the features of each.
	Nodes, Pairs, Cliques Vocabulary

	// latest is the frames of the file read last, and rows counts the nodes of all files.
	latest      []*Frame
	rows, files int
	// labels maps each folded label that was read to its name.
	labels map[string]string
}

// Frame is one sample: an image, a word or any other graph.
type Frame struct {
	// Key holds the values of the frame columns, or else one id.
	Key   []string
	Split string
	// Sequence names the recording, whose frames are ordered by Time. It is empty for a sample that stands alone.
	Sequence string
	Time     float64
	Scene    string
	Nodes    []Node
	// Listed says that only Pairs may be edges.
	Listed  bool
	Pairs   []Pair
	Cliques []learn.Clique
	// HasGroups says that Node.Group gives the true graph, and HasEdges that Pair.Edge does.
	HasGroups, HasEdges bool
	// key is Key in the form in which it is compared.
	key string
}

// Node is one row of a table.
type Node struct {
	// Label is empty if it is unknown or ignored. Group is empty for someone alone.
	Label, Group string
	// Track is the form in which tracks are compared, and Name, if set, the track as the row spells it.
	Track, Name string
	Features    learn.Vector
	// X and Y are the position or the centre of the box. VX and VY are NaN if they are not given.
	X, Y, Width, Height, VX, VY float64
	// Pose is 1 for right (+x), 2 for front-right, 3 for front (+y), and so on to 8; or 0 if it is missing.
	Pose int
	// Angle, if HasAngle is set, is the direction that the person faces, in radians from +x towards +y.
	Angle    float64
	HasAngle bool
	// Row counts the nodes in the order of the input, from 0.
	Row int
}

// Pair is a listed pair.
type Pair struct {
	I, J              int
	Features, Reverse learn.Vector
	// Directed says that the order of I and J matters, and there is no Reverse.
	Directed, Fixed, Edge bool
	// Distance is NaN if it is not given.
	Distance float64
}

// ID names the frame in messages and results.
func (f *Frame) ID() string { return strings.Join(f.Key, "/") }

// TrackID tells a track from all others in a set. A track ends with its sequence, and never passes between splits.
type TrackID struct{ sequence, split, track string }

// TrackID returns that of a node of the frame, which must have a track.
func (f *Frame) TrackID(node *Node) TrackID { return TrackID{f.Sequence, f.Split, node.Track} }

// Edges returns the true edges, each with its lower node first: those marked so, or else all pairs within a group.
func (f *Frame) Edges() [][2]int {
	if f.HasEdges {
		return lo.FilterMap(f.Pairs, func(pair Pair, _ int) ([2]int, bool) {
			return [2]int{min(pair.I, pair.J), max(pair.I, pair.J)}, pair.Edge
		})
	}
	return PairsWithin(lo.Times(len(f.Nodes), func(i int) string { return f.Nodes[i].Group }), "")
}

// PairsWithin returns all pairs of nodes that have the same group, other than alone.
func PairsWithin[Group comparable](groups []Group, alone Group) [][2]int {
	pairs, members := [][2]int{}, map[Group][]int{}
	for j, group := range groups {
		for _, i := range members[group] {
			pairs = append(pairs, [2]int{i, j})
		}
		if group != alone {
			members[group] = append(members[group], j)
		}
	}
	return pairs
}

// Observed reports whether the true graph is known.
func (f *Frame) Observed() bool { return f.HasGroups || f.HasEdges }

// Read adds the frames of a file, which may be compressed. Its format is found from its name or its first line.
func (s *Set) Read(r io.Reader, name string) error {
	return s.parse(r, name, func(text []byte) error {
		format := formatOf(text, name)
		s.Format = cmp.Or(s.Format, format)
		if format != s.Format {
			return fmt.Errorf("its format is %s, but %s is needed", format, s.Format)
		}
		s.latest = nil
		s.files++
		read := map[Format]func([]byte) error{Table: s.readTable, SVMHMM: s.readSVMHMM, JSON: s.readJSON}[format]
		if err := read(text); err != nil {
			return err
		}
		if len(s.latest) == 0 {
			return errors.New("there are no samples in it")
		}
		s.Frames = append(s.Frames, s.latest...)
		return nil
	})
}

// Check reports faults that show only once all the training data is read.
func (s *Set) Check() error {
	return cmp.Or(s.checkLabels(), s.Nodes.checkStrings(), s.Pairs.checkStrings(), s.Cliques.checkStrings())
}

// parse gives read the whole text of a file, with plain line ends, and puts the file's name before any error.
func (s *Set) parse(r io.Reader, name string, read func(text []byte) error) error {
	text, err := io.ReadAll(io.LimitReader(files.NewText(r), maxBytes+1))
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	switch {
	case err != nil:
	case len(text) > maxBytes:
		err = fmt.Errorf("it is larger than %d GiB; split it into several files", maxBytes>>30)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		err = errors.New("it is not UTF-8 text; save it as CSV UTF-8")
	case len(bytes.TrimSpace(text)) == 0:
		err = errors.New("it is empty")
	default:
		err = read(text)
	}
	if err == nil && max(len(s.Nodes.Features), len(s.Pairs.Features), len(s.Cliques.Features)) > maxFeatures {
		err = fmt.Errorf("it has more than %d different features", maxFeatures)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, files.Cause(err))
	}
	return nil
}

var (
	svmhmmStart = regexp.MustCompile(`^\s*(#.*\n\s*)*\S+[ \t]+(?i:qid):`)
	jsonStart   = regexp.MustCompile(`^\s*(\[\s*)?\{`)
)

func formatOf(text []byte, name string) Format {
	head := text[:min(len(text), 64<<10)]
	switch {
	case files.Ext(name) == ".json" || files.Ext(name) == ".jsonl" || jsonStart.Match(head):
		return JSON
	case svmhmmStart.Match(head):
		return SVMHMM
	}
	return Table
}

// Select returns the frames of a split. The name "all", or frames without splits, give them all.
func Select(frames []*Frame, split string) ([]*Frame, error) {
	split = Fold(split)
	if split == "all" || !slices.ContainsFunc(frames, func(f *Frame) bool { return f.Split != "" }) {
		return frames, nil
	}
	chosen := lo.Filter(frames, func(f *Frame, _ int) bool { return Fold(f.Split) == split })
	if len(chosen) == 0 {
		others := lo.Take(lo.UniqMap(frames, func(f *Frame, _ int) string { return f.Split }), 10)
		return nil, fmt.Errorf("no sample has the split %q; choose one of %q, or all", split, others)
	}
	return chosen, nil
}

func (s *Set) addNode(f *Frame, node Node) {
	node.Row, s.rows = s.rows, s.rows+1
	f.Nodes = append(f.Nodes, node)
}
