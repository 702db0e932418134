package main

import (
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// patterns have the same mean brightness, and stay what they are in a mirror.
var patterns = map[string]func(across, down float64) float64{
	"checks":  func(across, down float64) float64 { return across * down },
	"columns": func(across, _ float64) float64 { return across },
	"rows":    func(_, down float64) float64 { return down },
}

// writeFolder writes so many pictures of each pattern, in many sizes and colour models, among other files.
func writeFolder(t *testing.T, count int) string {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 0))
	for i := range 3 * count {
		class := []string{"checks", "columns", "rows"}[i/count]
		box := image.Rect(0, 0, 24+random.IntN(40), 24+random.IntN(40))
		picture := []draw.Image{image.NewNRGBA(box), image.NewGray(box), image.NewRGBA64(box), image.NewPaletted(box, palette.WebSafe)}[i%4]
		waves, shift, tint := 15+15*random.Float64(), 7*random.Float64(), random.Float64()
		for y := range box.Dy() {
			for x := range box.Dx() {
				across, down := math.Sin(shift+waves*float64(x)/float64(box.Dx())), math.Sin(shift+waves*float64(y)/float64(box.Dy()))
				shade := 100 + 60*patterns[class](across, down) + 80*random.Float64()
				picture.Set(x, y, color.RGBA{uint8(shade * tint), uint8(shade), uint8(shade * (1 - tint)), 255})
			}
		}
		require.NoError(t, os.MkdirAll(filepath.Join(folder, class), 0o700))
		extension := []string{".png", ".jpg", ".JPEG"}[i%3]
		file, err := os.Create(filepath.Join(folder, class, fmt.Sprint(i, extension)))
		require.NoError(t, err)
		if extension == ".png" {
			require.NoError(t, png.Encode(file, picture))
		} else {
			require.NoError(t, jpeg.Encode(file, picture, nil))
		}
		require.NoError(t, file.Close())
	}
	for _, name := range []string{"README.md", "rows/notes.txt", "rows/._1.png"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte("no picture"), 0o600))
	}
	return folder
}

func TestTellsThreePatternsApart(t *testing.T) {
	accuracy, err := learn(t.Context(), os.DirFS(writeFolder(t, 60)), 20)
	require.NoError(t, err)
	require.Greater(t, accuracy, 0.9, "chance gives a third")
}

func TestNamesADamagedFile(t *testing.T) {
	folder := writeFolder(t, 1)
	require.NoError(t, os.Truncate(filepath.Join(folder, "checks", "0.png"), 60))
	_, err := learn(t.Context(), os.DirFS(folder), 1)
	require.ErrorContains(t, err, "checks/0.png is damaged")
}

func TestRefusesAFolderWithoutClasses(t *testing.T) {
	_, err := learn(t.Context(), os.DirFS(t.TempDir()), 1)
	require.ErrorContains(t, err, "two folders")
}
