package export

import "math"

// termsPerLine keeps lines under the 510 characters that every reader takes.
const termsPerLine = 6

func (w *writer) writeLP() {
	w.put("Minimize\n cost:")
	for j, name := range w.names { // Zeros too, so that a reader numbers the columns as the program does.
		w.term(w.Cost[j], name)
	}
	w.term(w.Offset, offsetName)
	if len(w.Hessian.Index) > 0 {
		w.put("\n + [")
		w.quadratic(func(column, row string, value float64) {
			if column == row {
				w.term(value, column+"^2")
			} else {
				w.term(2*value, column+" * "+row)
			}
		})
		w.put(" ] / 2")
	}
	w.put("\nSubject To\n")
	for i, lower := range w.Rows.Lower {
		upper := w.Rows.Upper[i]
		switch {
		case lower == upper:
			w.lpRow(i, "", "=", lower)
		case finite(lower):
			w.lpRow(i, "_lower", ">=", lower)
			fallthrough
		default:
			w.lpRow(i, "", "<=", upper)
		}
	}
	w.lpBounds()
	if len(w.Integer) > 0 {
		w.put("General\n")
		for _, j := range w.Integer {
			w.put(" ", w.names[j], "\n")
		}
	}
	w.put("End\n")
}

func (w *writer) term(value float64, name string) {
	w.terms++
	if w.terms > termsPerLine {
		w.put("\n ")
		w.terms = 1
	}
	sign := " + "
	if value < 0 {
		sign = " - "
	}
	w.put(sign, number(math.Abs(value)), " ", name)
}

// lpRow writes one side of a row, unless that is missing.
func (w *writer) lpRow(i int, suffix, relation string, side float64) {
	if !finite(side) {
		return
	}
	w.put(" ", w.rowNames[i], suffix, ":")
	w.terms = 0
	index, value := w.Rows.Vector(i)
	for e, j := range index {
		w.term(value[e], w.names[j])
	}
	if len(index) == 0 {
		w.term(0, offsetName)
	}
	w.put(" ", relation, " ", number(side), "\n")
}

func (w *writer) lpBounds() {
	w.put("Bounds\n")
	for j, name := range w.names {
		if w.Lower[j] != 0 || finite(w.Upper[j]) {
			w.put(" ", number(w.Lower[j]), " <= ", name, " <= ", number(w.Upper[j]), "\n")
		}
	}
	w.put(" ", offsetName, " = 1\n")
}
