package kernel

import "unsafe"

// MaxRows is the height of the tallest tile.
const MaxRows = 6

const (
	maxVectors = 4  // in a row of the widest tile of any tier
	blockBytes = 32 // in a row of the square that Transpose moves at once
)

// handlers holds the address of the assembly for each op and tile size.
type handlers [opCount][MaxRows][maxVectors]uintptr

// Tier is an instruction set.
type Tier struct {
	Name        string
	VectorBytes int
	Vectors     int // in a row of the widest tile
	f32, f64    *handlers
}

var portable = Tier{Name: "portable", VectorBytes: 16, Vectors: 4}

// Active is the tier that newly compiled code uses: the best one that this CPU has.
// Only tests change it.
var Active = Tiers()[0]

// Tiers lists the tiers that this CPU can run, best first.
func Tiers() []Tier { return append(assemblyTiers(), portable) }

// Twin returns a tier with the same tile sizes that runs in portable Go.
func (t Tier) Twin() Tier {
	return Tier{Name: t.Name + "-twin", VectorBytes: t.VectorBytes, Vectors: t.Vectors}
}

// Lanes is the number of Ts in one of the tier's vectors.
func Lanes[T Float](t Tier) int { return t.VectorBytes / sizeOf[T]() }

func handlersFor[T Float](t Tier) *handlers {
	if sizeOf[T]() == 4 {
		return t.f32
	}
	return t.f64
}

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func padded(count, unit int) int { return (count + unit - 1) / unit * unit }
