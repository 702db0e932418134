package bench

import "github.com/xigua-nn/xigua/layers"

// DeepWorkloads are the convolutional, recurrent and attention networks. Their Sizes are only the
// inputs and the outputs, and a peer knows them by name.
var DeepWorkloads = []Workload{
	deepWorkload("lenet", 28*28, 64),
	deepWorkload("lstm", 32*16, 32),
	deepWorkload("transformer", 64*128, 16),
	deepWorkload("convnet", 32*32*3, 32),
}

// IsDeep reports whether w is no dense network.
func (w Workload) IsDeep() bool { return deepNetworks[w.Name].forward > 0 }

func deepWorkload(name string, inputs, batch int) Workload {
	return Workload{name, []int{inputs, 10}, batch, "relu", "softmax", "adam", "float32"}
}

// deepNetwork is a network up to its last layer.
type deepNetwork struct {
	body layers.Layer

	// The multiply-adds for one example: going forward, and those of them that read the input and so have one
	// product in the gradient, not two.
	forward, first int

	tokens int // if set, the inputs are whole numbers below this
}

var deepNetworks = map[string]deepNetwork{
	"gpt":         gptNetwork(128),
	"gpt-long":    gptNetwork(2048),
	"recommender": {recommender(users), 64, 0, users},
	"lstm-long":   {longLSTM, 2 * 256 * 256 * 4 * 128, 0, 10_000},
	"separable":   separable(),
	droppedIn:     gorgoniaConvnet,
	costAlone:     gorgoniaConvnet,
	"lenet": {layers.Sequential(
		layers.Shaped(28, 28, 1),
		layers.Named(layers.Conv2D, "conv1", layers.Conv{Filters: 6, Size: 5, Padding: 2}), layers.ReLU, halve,
		layers.Named(layers.Conv2D, "conv2", layers.Conv{Filters: 16, Size: 5}), layers.ReLU, halve,
		layers.Flatten,
		layers.Named(layers.Dense, "hidden1", 120), layers.ReLU,
		layers.Named(layers.Dense, "hidden2", 84), layers.ReLU,
	), 28*28*25*6 + 10*10*150*16 + 400*120 + 120*84, 28 * 28 * 25 * 6, 0},

	"lstm": {layers.Sequential(
		layers.Shaped(32, 16),
		layers.Named(layers.LSTM, "lstm", layers.Recurrent{Units: 128}),
	), (32*16 + 31*128) * 4 * 128, 32 * 16 * 4 * 128, 0},

	"transformer": {layers.Sequential(
		layers.Shaped(64, 128),
		layers.Residual(layers.Named(layers.LayerNorm, "norm1", layers.Norm{}), layers.Named(layers.Attention, "attention", layers.Heads{Count: 4, Causal: true})),
		layers.Residual(layers.Named(layers.LayerNorm, "norm2", layers.Norm{}), layers.Named(layers.Dense, "up", 512), layers.GELU, layers.Named(layers.Dense, "down", 128)),
		layers.GlobalAveragePool,
	), 64 * 128 * (4*128 + 2*64 + 2*512), 0, 0},

	"convnet": {layers.Sequential(
		layers.Shaped(32, 32, 3),
		convBlock("1", 32), halve, convBlock("2", 64), halve, convBlock("3", 128),
		layers.GlobalAveragePool,
	), 9 * (32*32*3*32 + 16*16*32*64 + 8*8*64*128), 9 * 32 * 32 * 3 * 32, 0},
}

var halve = layers.With(layers.MaxPool, layers.Pool{Size: 2})

func convBlock(number string, filters int) layers.Layer {
	return normalised(number, layers.Conv{Filters: filters, Size: 3, Padding: 1})
}

func normalised(number string, c layers.Conv) layers.Layer {
	c.NoBias = true
	return layers.Sequential(layers.Named(layers.Conv2D, "conv"+number, c), layers.Named(layers.BatchNorm, "norm"+number, layers.Norm{}), layers.ReLU)
}
