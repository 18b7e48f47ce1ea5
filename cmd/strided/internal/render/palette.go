package render

import "fmt"

// palette lists light colors of the 256-color terminal's 6×6×6 cube, by their number. Black text
// has high contrast on each. There is one for each bank or lane, and adjacent entries differ clearly.
var palette = [...]int{
	117, 216, 157, 218, 229, 147, 116, 210,
	149, 183, 221, 153, 174, 122, 223, 111,
	186, 213, 114, 224, 81, 215, 194, 141,
	227, 152, 211, 120, 189, 180, 87, 181,
}

// noColor marks a cell that belongs to no group.
const noColor = -1

// formatHexColor returns a color of the palette in CSS notation.
func formatHexColor(color int) string {
	if color == noColor {
		return "#e4e4e4"
	}
	levels := [6]int{0, 95, 135, 175, 215, 255}
	n := palette[color] - 16
	return fmt.Sprintf("#%02x%02x%02x", levels[n/36], levels[n/6%6], levels[n%6])
}
