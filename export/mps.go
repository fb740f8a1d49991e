package export

func (w *writer) writeMPS() {
	w.put("NAME mrfopt FREE\nROWS\n N cost\n") // Cbc would take short names for the fixed format.
	for i, lower := range w.Rows.Lower {
		kind := "N"
		upper := w.Rows.Upper[i]
		switch {
		case lower == upper:
			kind = "E"
		case finite(upper):
			kind = "L"
		case finite(lower):
			kind = "G"
		}
		w.put(" ", kind, " ", w.rowNames[i], "\n")
	}
	w.mpsColumns()
	w.mpsSides()
	w.mpsBounds()
	if len(w.Hessian.Index) > 0 {
		w.put("QUADOBJ\n")
		w.quadratic(w.entry)
	}
	w.put("ENDATA\n")
}

func (w *writer) entry(first, second string, value float64) {
	w.put(" ", first, " ", second, " ", number(value), "\n")
}

func (w *writer) mpsColumns() {
	w.put("COLUMNS\n")
	whole := make([]bool, len(w.Cost)+1)
	for _, j := range w.Integer {
		whole[j] = true
	}
	columns := w.Rows.Transpose(len(w.Cost))
	for j, name := range w.names {
		if whole[j] && (j == 0 || !whole[j-1]) {
			w.put(" MARKER 'MARKER' 'INTORG'\n")
		}
		index, value := columns.Vector(j)
		if w.Cost[j] != 0 || len(index) == 0 {
			w.entry(name, "cost", w.Cost[j])
		}
		for e, i := range index { // The bulk of the file, so each line is made in place.
			line := append(append(append(w.AvailableBuffer(), ' '), name...), ' ')
			line = append(append(append(append(line, w.rowNames[i]...), ' '), number(value[e])...), '\n')
			_, _ = w.Write(line)
		}
		if whole[j] && !whole[j+1] {
			w.put(" MARKER 'MARKER' 'INTEND'\n")
		}
	}
	w.entry(offsetName, "cost", w.Offset)
}

func (w *writer) mpsSides() {
	w.put("RHS\n")
	for i, side := range w.Rows.Upper {
		if !finite(side) {
			side = w.Rows.Lower[i]
		}
		if finite(side) && side != 0 {
			w.entry("RHS", w.rowNames[i], side)
		}
	}
	header := "RANGES\n"
	for i, upper := range w.Rows.Upper {
		width := upper - w.Rows.Lower[i]
		if finite(width) && width != 0 {
			w.put(header)
			w.entry("RNG", w.rowNames[i], width)
			header = ""
		}
	}
}

func (w *writer) mpsBounds() {
	w.put("BOUNDS\n")
	for j, name := range w.names {
		lower, upper := w.Lower[j], w.Upper[j]
		if lower == upper {
			w.entry("FX BND", name, lower)
			continue
		}
		if !finite(lower) {
			w.put(" MI BND ", name, "\n")
		} else if lower != 0 {
			w.entry("LO BND", name, lower)
		}
		if finite(upper) {
			w.entry("UP BND", name, upper)
		} else if len(w.Integer) > 0 { // Some readers take an integer column with no bound as binary.
			w.put(" PL BND ", name, "\n")
		}
	}
	w.entry("FX BND", offsetName, 1)
}
