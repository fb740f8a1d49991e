// Package metrics scores predicted labels and graphs. Every score is a fraction, and is 0 where it is undefined.
package metrics

import (
	"slices"

	"github.com/samber/lo"
)

// Scores is a precision and a recall, with their harmonic mean.
type Scores struct {
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func newScores(precision, recall float64) Scores {
	return Scores{precision, recall, ratio(2*precision*recall, precision+recall)}
}

// Counts is the numbers of things that were predicted, that are true, and that are both.
type Counts struct{ Predicted, True, Both int }

// Count adds a list of true things and one of predicted things to c. Neither may have repeats.
func Count[T comparable](c *Counts, truth, predicted []T) {
	c.True, c.Predicted, c.Both = c.True+len(truth), c.Predicted+len(predicted), c.Both+len(lo.Intersect(truth, predicted))
}

// Scores returns the scores of the counts.
func (c Counts) Scores() Scores {
	return newScores(ratio(float64(c.Both), float64(c.Predicted)), ratio(float64(c.Both), float64(c.True)))
}

// Confusion counts each pair of a true and a predicted label.
type Confusion struct {
	names  []string
	key    func(name string) string
	index  map[string]int
	counts map[[2]int]int
}

// NewConfusion returns an empty count, whose first classes are the given ones. Names with the same key are one class.
func NewConfusion(names []string, key func(name string) string) *Confusion {
	index := lo.SliceToMapI(names, func(name string, k int) (string, int) { return key(name), k })
	return &Confusion{slices.Clip(names), key, index, map[[2]int]int{}}
}

func (c *Confusion) class(name string) int {
	key := c.key(name)
	if _, known := c.index[key]; !known {
		c.index[key], c.names = len(c.names), append(c.names, name)
	}
	return c.index[key]
}

// Classes returns the number of classes met so far.
func (c *Confusion) Classes() int { return len(c.names) }

// Add counts one prediction, and reports whether it is right.
func (c *Confusion) Add(truth, predicted string) bool {
	a, b := c.class(truth), c.class(predicted)
	c.counts[[2]int{a, b}]++
	return a == b
}

// Labels is the score sheet of a labelling.
type Labels struct {
	Count    int     `json:"count"`
	Accuracy float64 `json:"accuracy"`
	// Precision and Recall are means over the classes that occur in the truth, and F1 is the harmonic mean of those two,
	// as in Table 2 of Wang et al.
	Scores
	Classes []Class `json:"classes"`
	// Confusion has a row for each true class and a column for each predicted one, in the order of Classes.
	Confusion [][]int `json:"confusion"`
}

// Class is the scores of one label. Its accuracy is its recall.
type Class struct {
	Label    string  `json:"label"`
	Count    int     `json:"count"`
	Accuracy float64 `json:"accuracy"`
	Scores
}

// Labels returns the scores, or nil if nothing was counted.
func (c *Confusion) Labels() *Labels {
	if len(c.counts) == 0 {
		return nil
	}
	n := len(c.names)
	sheet, counts := &Labels{Confusion: lo.Chunk(make([]int, n*n), n)}, make([]Counts, n)
	for cell, count := range c.counts {
		sheet.Confusion[cell[0]][cell[1]] = count
		counts[cell[0]].True += count
		counts[cell[1]].Predicted += count
	}
	var right, precision, recall, classes float64
	for a, count := range counts {
		count.Both = sheet.Confusion[a][a]
		scores := count.Scores()
		sheet.Classes = append(sheet.Classes, Class{c.names[a], count.True, scores.Recall, scores})
		sheet.Count += count.True
		if count.True > 0 {
			right, precision, recall, classes = right+float64(count.Both), precision+scores.Precision, recall+scores.Recall, classes+1
		}
	}
	sheet.Accuracy, sheet.Scores = right/float64(sheet.Count), newScores(precision/classes, recall/classes)
	return sheet
}
