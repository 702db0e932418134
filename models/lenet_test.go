package models_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

// bars draws noisy images with one bright row or column, in the last channel.
func bars(count, height, width, channels int) (pixels []byte, labels *data.Column) {
	random, names := rand.New(rand.NewPCG(3, 4)), make([]string, count)
	for i := range count {
		names[i] = []string{"across", "down"}[i%2]
		row, col := random.IntN(height), random.IntN(width)
		for p := range height * width * channels {
			value, place := byte(random.IntN(60)), p/channels
			if p%channels == channels-1 && (i%2 == 0 && place/width == row || i%2 == 1 && place%width == col) {
				value += 190
			}
			pixels = append(pixels, value)
		}
	}
	return pixels, data.Texts("bar", names)
}

func pixelColumns(pixels []byte, size int) *data.Table {
	m := data.NewMatrix[float64](len(pixels)/size, size)
	for i, pixel := range pixels {
		m.Values[i] = float64(pixel)
	}
	return must(data.TableFromMatrix(m))
}

func TestLeNetHasTheTextbookSize(t *testing.T) {
	model := must(train.New[float32](models.LeNetNetwork([]int{28, 28}, 10), 784, 0))
	assert.Equal(t, 6*26+16*151+120*401+84*121+10*85, model.Summary().Weights)
}

func TestLeNetLearnsImagesOfAnyShape(t *testing.T) {
	for _, shape := range [][]int{{4, 4, 1}, {9, 7, 3}, {16, 17, 1}} {
		pixels, y := bars(200, shape[0], shape[1], shape[2])
		x := must(data.NewTable(data.Images("image", pixels, shape...)))
		m := must(models.LeNet{Epochs: 8, Batch: 16}.Fit(t.Context(), x, y))
		assert.Greater(t, m.Training.HeldOut.Accuracy, 0.89, shape)
		loaded := must(models.Read(bytes.NewReader(fileOf(t, m))))
		assert.Equal(t, must(m.Probabilities(t.Context(), x)), must(loaded.Probabilities(t.Context(), x)))
	}
}

func TestLeNetPutsColumnsOfPixelsOnOneScale(t *testing.T) {
	pixels, y := bars(200, 5, 6, 1)
	m := must(models.LeNet{Shape: []int{5, 6}, Epochs: 8, Batch: 16}.Fit(t.Context(), pixelColumns(pixels, 30), y))
	assert.Greater(t, m.Training.HeldOut.Accuracy, 0.89)
	for _, c := range m.Inputs.Columns {
		assert.Equal(t, []float64{0, 249}, []float64{c.Center, c.Scale})
	}
}

func TestLeNetRefusesWhatIsNoImage(t *testing.T) {
	pixels, y := bars(20, 4, 4, 1)
	x := pixelColumns(pixels, 16)
	for want, shape := range map[string][]int{"needs the Shape": nil, "at least 4": {2, 8}, "20 values, but the inputs give 16": {4, 5}, "more than the limit": {1 << 40, 1 << 40}} {
		_, err := models.LeNet{Shape: shape}.Fit(t.Context(), x, y)
		assert.ErrorContains(t, err, want)
	}
	_, err := models.LeNet{Shape: []int{4, 4}}.Fit(t.Context(), must(x.With(y.Renamed("word"))), y)
	require.ErrorContains(t, err, `column "word"`)
	_, err = train.New[float32](models.LeNetNetwork(nil, 2), 16, 0)
	assert.ErrorContains(t, err, "a height and a width")
}
