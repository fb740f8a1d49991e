package files

import (
	"strconv"
	"strings"
)

// AsText keeps a spreadsheet from running a cell as a formula. A number, also with a decimal comma, stays as it is.
func AsText(cell string) string {
	if cell == "" || strings.IndexByte("=+-@\t\r", cell[0]) < 0 {
		return cell
	}
	if _, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64); err == nil && cell[1] <= '9' {
		return cell
	}
	return "'" + cell
}
