package cli

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
)

// costText keeps nine digits, and more where a huge constant would hide the ordinary costs.
func costText(x float64) string {
	const least, most, decimals = 9, 15, 3
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return "none"
	}
	digits := min(max(least, int(math.Log10(max(math.Abs(x), 1)))+1+decimals), most)
	return fmt.Sprintf("%.*g", digits, x+0) // adding zero turns −0 into 0
}

func gapText(gap float64) string {
	switch {
	case math.IsInf(gap, 0) || math.IsNaN(gap):
		return "unknown"
	case gap < 1e-9: // rounding error
		return "0%"
	case gap >= 1 && gap < 1e6:
		return fmt.Sprintf("%.0f%%", 100*gap)
	}
	return fmt.Sprintf("%.3g%%", 100*gap)
}

// timeText keeps three digits.
func timeText(d time.Duration) string {
	unit := time.Microsecond
	for d >= 1000*unit && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

// printable keeps text from a user's file from controlling the terminal.
func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' && c != '\t' {
			return unicode.ReplacementChar
		}
		return c
	}, text)
}
