package picture

import (
	"bufio"
	"fmt"
	"image/color"
	"io"
	"strings"

	"mrfopt/internal/exchange/chart"
	"mrfopt/mrf"
)

// WriteDOT writes the answer r to p as a Graphviz graph. Nodes with a box or a position are pinned there.
func WriteDOT(w io.Writer, p *mrf.Problem, r *mrf.Result) error {
	solution, r, err := check(p, r)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "graph mrfopt {\n  label=%s; labelloc=t; fontname=Helvetica;\n", quote(title(r)))
	fmt.Fprintln(out, `  node [style=filled, penwidth=0, fontname=Helvetica, fontsize=8, width=0.3, height=0.3, margin=0.02];`)
	var placed *scene
	if len(p.Boxes)+len(p.Positions) > 0 {
		placed = newScene(p, solution, nil)
		fmt.Fprintln(out, "  layout=neato; inputscale=36;")
	}
	for i, label := range r.Labels {
		fmt.Fprintf(out, "  %d [label=%s, fillcolor=%s, fontcolor=%s", i, quote(fmt.Sprintf("%d: %s", i, labelName(p, label))), hex(fill(label)), hex(ink(label)))
		if placed != nil {
			scale := float64(placed.side * largestRadius / placed.radius)
			fmt.Fprintf(out, `, pos="%.1f,%.1f!"`, scale*placed.centres[i].X, scale*placed.centres[i].Y)
		}
		fmt.Fprintln(out, "];")
	}
	tracks, plain := findTracks(p, solution.Pairs)
	for _, arrow := range tracks.arrows {
		fmt.Fprintf(out, "  %d -- %d [dir=forward, color=%s];\n", arrow[0], arrow[1], hex(trackInk(tracks.of[arrow[0]])))
	}
	for _, edge := range plain {
		fmt.Fprintf(out, "  %d -- %d;\n", edge[0], edge[1])
	}
	for _, edge := range fixedPairs(p) {
		fmt.Fprintf(out, "  %d -- %d [style=dashed, color=%s];\n", edge[0], edge[1], hex(fixedInk))
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

// In a label, Graphviz gives a meaning to backslashes and to HTML entities.
var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func quote(text string) string { return `"` + escapes.Replace(chart.Text(text)) + `"` }

func hex(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf(`"#%02x%02x%02x"`, r>>8, g>>8, b>>8)
}
