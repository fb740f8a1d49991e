package picture

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/plotter"

	"mrfopt/internal/exchange/chart"
	"mrfopt/mrf"
)

var (
	edgeInk  = color.Gray{Y: 0x30}
	fixedInk = color.Gray{Y: 0xa0}
)

// fill returns the colour of a label. Past the charts' six hues, it steps round the colour wheel by the golden angle.
func fill(label int) color.RGBA {
	const hues = 6
	c := chart.Color(label)
	if label >= hues {
		_, hue := math.Modf(float64(label-hues)*(math.Phi-1) + 0.75)
		c = palette.HSVA{H: hue, S: [...]float64{0.6, 0.35}[label%2], V: [...]float64{0.5, 0.9}[label%2], A: 1}
	}
	return color.RGBAModel.Convert(c).(color.RGBA)
}

// trackInk returns the colour of a track, which is darker than those of the labels.
func trackInk(track int) color.Color {
	_, hue := math.Modf(float64(track) * (math.Phi - 1))
	return palette.HSVA{H: hue, S: 0.85, V: 0.62, A: 1}
}

// ink returns black or white, whichever is easier to read on a label's colour.
func ink(label int) color.Gray16 {
	return lo.Ternary(color.GrayModel.Convert(fill(label)).(color.Gray).Y > 140, color.Black, color.White)
}

// colourKey explains a colour. Its disc has a rim, which white needs.
func colourKey(name string, colour color.Color) chart.Key {
	return chart.Key{Name: name, Marks: []plot.Thumbnailer{&plotter.Scatter{GlyphStyle: disc(5.3, fixedInk)}, &plotter.Scatter{GlyphStyle: disc(5, colour)}}}
}

// labelKeys explains the colours of the commonest labels.
func labelKeys(p *mrf.Problem, labels []int) (keys []chart.Key) {
	const most = 24
	counts := lo.CountValues(labels)
	used := slices.SortedFunc(maps.Keys(counts), func(a, b int) int { return cmp.Or(counts[b]-counts[a], a-b) })
	for _, label := range slices.Sorted(slices.Values(lo.Take(used, most))) {
		keys = append(keys, colourKey(fmt.Sprintf("%s (%d)", shorten(labelName(p, label), 32), counts[label]), fill(label)))
	}
	if len(used) > most {
		keys = append(keys, chart.Key{Name: fmt.Sprintf("and %d more", len(used)-most)})
	}
	return keys
}
