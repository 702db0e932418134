// Package report writes HTML pages about a model, [Training] and [Evaluation], and draws pictures as
// SVG: [Regions], [Loss] and [Network]. They stand alone, hold no script,
// and keep every label as text, so that a browser shows it in any language.
package report

import (
	"errors"
	"fmt"
	"html"
	"io"
	"math"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// canvas collects the elements of a picture. y grows downwards.
type canvas struct{ strings.Builder }

const (
	ink   = "#222222"
	faint = "#666666"
	rule  = "#dddddd"

	fontSize = 13
)

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) line(x1, y1, x2, y2 float64, attributes string) {
	c.add(`<path d="M%.1f %.1fL%.1f %.1f" %s/>`, x1, y1, x2, y2, attributes)
}

type anchor string

const (
	start  anchor = "start"
	middle anchor = "middle"
	end    anchor = "end"
)

// text centres a line on the height y.
func (c *canvas) text(x, y float64, a anchor, text string, attributes ...string) {
	c.add(`<text x="%.1f" y="%.1f" dy=".35em" text-anchor="%s"%s>%s</text>`, x, y, a, strings.Join(append([]string{""}, attributes...), " "), escape(text))
}

func fill(colour string) string { return fmt.Sprintf(`fill="%s"`, colour) }

func stroke(colour string, thickness float64) string {
	return fmt.Sprintf(`stroke="%s" stroke-width="%.2g"`, colour, thickness)
}

// writeTo finishes the picture, with a title and some notes at its top.
func (c *canvas) writeTo(w io.Writer, across, down float64, title string, notes ...string) error {
	if w == nil {
		return errNilWriter
	}
	const margin, titleSize = 20, 16
	c.text(margin, 24, start, title, fmt.Sprintf(`font-size="%d" font-weight="bold"`, titleSize))
	across = max(across, 2*margin+1.1*widthOf(title)*titleSize/fontSize)
	for i, note := range notes {
		c.text(margin, 46+18*float64(i), start, note, fill(faint))
		across = max(across, 2*margin+widthOf(note))
	}
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" role="img" font-family="Helvetica, Arial, sans-serif" font-size="%d" fill="%s">
<title>%s</title>
<rect width="100%%" height="100%%" fill="white"/>
%s</svg>
`, across, down, fontSize, ink, escape(title), c.String())
	return err
}

var (
	errNilWriter  = errors.New("the writer is nil")
	errNilContext = errors.New("the context is nil: use context.Background()")
)

func escape(text string) string { return html.EscapeString(printable(text)) }

// printable blanks what XML forbids, and the controls that would reorder the text around it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}

// widthOf errs on the wide side, since the viewer chooses the font.
func widthOf(text string) (pixels float64) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth || strings.ContainsRune("MWmw@%…", r):
			pixels += fontSize
		case unicode.IsUpper(r):
			pixels += 0.75 * fontSize
		case strings.ContainsRune(" .,:;'fijlrt", r):
			pixels += 0.4 * fontSize
		default:
			pixels += 0.62 * fontSize
		}
	}
	return pixels
}

func widest(texts []string) (pixels float64) {
	for _, text := range texts {
		pixels = max(pixels, widthOf(text))
	}
	return pixels
}

const longestLabel = 240

// shorten cuts the middle out of a long text, since names often differ only at their ends.
func shorten(text string, pixels float64) string {
	if widthOf(text) <= pixels {
		return text
	}
	runes := []rune(text)
	for keep := min(len(runes)/2, int(pixels)); ; keep-- {
		if cut := string(runes[:keep]) + "…" + string(runes[len(runes)-keep:]); keep == 0 || widthOf(cut) <= pixels {
			return cut
		}
	}
}

// palette starts with the colours of Okabe and Ito, which readers with colour blindness can tell apart.
var palette = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c6d31", "#b2182b", "#555555"}

func colourOf(i int) string {
	if i < len(palette) {
		return palette[i]
	}
	const goldenAngle = 137.508
	return fmt.Sprintf("hsl(%.0f,65%%,%d%%)", math.Mod(float64(i)*goldenAngle, 360), 35+10*(i%3))
}
