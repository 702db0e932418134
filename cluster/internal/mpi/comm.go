package mpi

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unsafe"
)

// Comm is a communicator. It is a link for package ranks.
type Comm struct {
	*library
	handle     uintptr
	rank, size int32
	isOneHost  bool // known once Host has been called
}

func (l *library) comm(handle uintptr) (*Comm, error) {
	c := &Comm{library: l, handle: handle}
	return c, cmp.Or(l.call("Comm_rank", handle, uintptr(unsafe.Pointer(&c.rank))), l.call("Comm_size", handle, uintptr(unsafe.Pointer(&c.size))))
}

// Rank counts from 0.
func (c *Comm) Rank() int { return int(c.rank) }

// Size is the number of ranks.
func (c *Comm) Size() int { return int(c.size) }

// Duplicate returns a communicator of the same ranks, whose calls cannot be taken for those of c.
func (c *Comm) Duplicate() (*Comm, error) {
	var handle uintptr
	if err := c.call("Comm_dup", c.handle, uintptr(unsafe.Pointer(&handle))); err != nil {
		return nil, err
	}
	return c.comm(handle)
}

// Host returns the communicator of the ranks on this machine.
func (c *Comm) Host() (*Comm, error) {
	var handle uintptr
	if err := c.call("Comm_split_type", c.handle, c.share, 0, c.noInfo, uintptr(unsafe.Pointer(&handle))); err != nil {
		return nil, err
	}
	host, err := c.comm(handle)
	c.isOneHost = host.size == c.size
	return host, err
}

// longest is the most elements in one call, since MPI counts them in an int32.
const longest = 1 << 28

// Sum32 replaces each value by its sum over the ranks.
func (c *Comm) Sum32(values []float32) error { return sum(c, values, c.floats) }

// Sum64 is like Sum32.
func (c *Comm) Sum64(values []float64) error { return sum(c, values, c.doubles) }

func sum[T float32 | float64](c *Comm, values []T, datatype uintptr) error {
	length := longest
	if c.isOneHost { // a call costs next to nothing there, and MPI's copies of a short part stay in the cache
		length = 1 << 18
	}
	for part := range slices.Chunk(values, length) {
		if err := c.call("Allreduce", c.inPlace, uintptr(unsafe.Pointer(&part[0])), uintptr(len(part)), datatype, c.sum, c.handle); err != nil {
			return err
		}
	}
	return nil
}

// Broadcast returns the message of rank 0.
func (c *Comm) Broadcast(message []byte) ([]byte, error) {
	length := int64(len(message))
	if err := c.call("Bcast", uintptr(unsafe.Pointer(&length)), 8, c.bytes, 0, c.handle); err != nil {
		return nil, err
	}
	if c.rank != 0 {
		message = make([]byte, length)
	}
	for part := range slices.Chunk(message, longest) {
		if err := c.call("Bcast", uintptr(unsafe.Pointer(&part[0])), uintptr(len(part)), c.bytes, 0, c.handle); err != nil {
			return nil, err
		}
	}
	return message, nil
}

// Send gives a message to another rank.
func (c *Comm) Send(to, tag int, message []byte) error {
	if len(message) > math.MaxInt32 {
		return fmt.Errorf("a message of %d bytes is over MPI's limit of 2 GiB", len(message))
	}
	return c.call("Send", uintptr(unsafe.Pointer(unsafe.SliceData(message))), uintptr(len(message)), c.bytes, uintptr(to), uintptr(tag), c.handle)
}

// status has room for the MPI_Status of either family.
type status [4]int64

// Poll returns a message that has arrived under the tag, or nil. Each tag is for one goroutine.
func (c *Comm) Poll(tag int) ([]byte, error) {
	var s status
	var arrived, length int32
	// A probe may only fetch the message, for the next to find.
	for try := 0; try < 2 && arrived == 0; try++ {
		if err := c.call("Iprobe", c.anySource, uintptr(tag), c.handle, uintptr(unsafe.Pointer(&arrived)), uintptr(unsafe.Pointer(&s))); err != nil {
			return nil, err
		}
	}
	if arrived == 0 {
		return nil, nil
	}
	if err := c.call("Get_count", uintptr(unsafe.Pointer(&s)), c.bytes, uintptr(unsafe.Pointer(&length))); err != nil {
		return nil, err
	}
	message, from := make([]byte, length), (*[8]int32)(unsafe.Pointer(&s))[c.sourceField]
	return message, c.call("Recv", uintptr(unsafe.Pointer(unsafe.SliceData(message))), uintptr(length), c.bytes, uintptr(from), uintptr(tag), c.handle, uintptr(unsafe.Pointer(&s)))
}

// Arrive enters a barrier without waiting. Its result reports whether every rank has done so.
func (c *Comm) Arrive() (allHave func() (bool, error)) {
	var request uintptr
	err := c.call("Ibarrier", c.handle, uintptr(unsafe.Pointer(&request)))
	return func() (bool, error) {
		var s status
		var done int32
		if err == nil {
			err = c.call("Test", uintptr(unsafe.Pointer(&request)), uintptr(unsafe.Pointer(&done)), uintptr(unsafe.Pointer(&s)))
		}
		return done != 0, err
	}
}
