// Images trains a classifier on the pictures in FOLDER/CLASS/, and measures it on a fifth that it holds out.
// They may be PNG or JPEG files of any size; other files are skipped.
//
//	go run ./examples/images FOLDER
package main

import (
	"context"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// Each picture is scaled to side × side, and training sees a part of crop × crop.
const side, crop = 36, 32

func logits(b *graph.Builder, classes int) *gorgonia.Node {
	x := b.Floats("image", "batch, height, width, 3")
	for i, filters := range []int{16, 32, 32} {
		x = layers.Conv2D(b, fmt.Sprint("conv", i), x, layers.Conv{Filters: filters, Size: 3, Stride: 2, Padding: 1, NoBias: true})
		x = layers.ReLU(b, layers.BatchNorm(b, fmt.Sprint("norm", i), x, layers.Norm{}))
	}
	return layers.Dense(b, "output", layers.GlobalAveragePool(b, x), classes)
}

func decode(folder fs.FS, name string) ([]float32, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	picture, _, err := image.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", name, err)
	}
	const taps = 4 // each pixel is the mean of 4 × 4 places in the picture
	pixels, box := make([]float32, side*side*3), picture.Bounds()
	for y := range taps * side {
		for x := range taps * side {
			r, g, b, _ := picture.At(box.Min.X+x*box.Dx()/(taps*side), box.Min.Y+y*box.Dy()/(taps*side)).RGBA()
			for channel, shade := range [3]uint32{r, g, b} {
				pixels[3*(y/taps*side+x/taps)+channel] += float32(shade) / (0xffff * taps * taps)
			}
		}
	}
	return pixels, nil
}

func read(folder fs.FS) (examples graph.Tensors, classes []string, err error) {
	var pixels []float32
	var labels []int
	names, _ := fs.Glob(folder, "[^.]*/[^.]*") // it fails only for a bad pattern
	for _, name := range names {
		if !slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(path.Ext(name))) {
			continue
		}
		picture, err := decode(folder, name)
		if err != nil {
			return nil, nil, err
		}
		classes = slices.Compact(append(classes, path.Dir(name)))
		pixels, labels = append(pixels, picture...), append(labels, len(classes)-1)
	}
	if len(classes) < 2 {
		return nil, nil, fmt.Errorf("it takes two folders of PNG or JPEG files, but there are %d", len(classes))
	}
	return graph.Tensors{"image": graph.NewTensor(pixels, -1, side, side, 3), "class": graph.NewTensor(labels)}, classes, nil
}

// augmented crops each image at random, and mirrors half of them.
func augmented(batches train.Batches, random *rand.Rand) train.Batches {
	return func(yield func(graph.Tensors, error) bool) {
		for batch, err := range batches {
			var crops []float32
			for picture := range slices.Chunk(batch["image"].Float32s(), side*side*3) {
				top, left, isMirrored := random.IntN(side-crop+1), random.IntN(side-crop+1), random.IntN(2) == 0
				for i := range crop * crop {
					y, x := top+i/crop, left+i%crop
					if isMirrored {
						x = side - 1 - x
					}
					crops = append(crops, picture[3*(y*side+x):][:3]...)
				}
			}
			if !yield(graph.Tensors{"image": graph.NewTensor(crops, -1, crop, crop, 3), "class": batch["class"]}, err) {
				return
			}
		}
	}
}

// learn returns the accuracy on the held-out pictures.
func learn(ctx context.Context, folder fs.FS, epochs int) (accuracy float64, err error) {
	examples, classes, err := read(folder)
	if err != nil {
		return 0, err
	}
	known, heldOut, err := train.HoldOut(examples, 0.2, 1)
	if err != nil {
		return 0, err
	}
	step := train.NewSession[float32](1).Step(optim.AdamW{}, func(b *graph.Builder) *gorgonia.Node {
		scores, class := logits(b, len(classes)), b.Ints("class", "batch")
		b.AddMetric("accuracy", b.Mean(b.Equal(b.Squeeze(b.ArgMax(scores, 1), 1), class)))
		return layers.CrossEntropy(b, scores, class)
	})
	steps := epochs * (known["class"].Len()/32 + 1)
	_, err = step.Fit(ctx, augmented(train.Shuffled(known, 32, 1), rand.New(rand.NewPCG(1, 0))), train.FitSettings{
		Epochs: epochs, Rate: optim.WarmUpCosine(0.01, 1e-4, steps/10, steps), Validation: train.InOrder(heldOut, 64),
		OnProgress: func(p train.Progress) { accuracy = p.ValidationTerms["accuracy"] },
	})
	return accuracy, err
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: images FOLDER, which has a folder of PNG or JPEG files for each class")
	}
	accuracy, err := learn(context.Background(), os.DirFS(os.Args[1]), 30)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f%% of the held-out pictures are classified correctly\n", 100*accuracy)
}
