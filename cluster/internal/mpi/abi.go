// Package mpi calls the MPI library of the machine, which it loads at run time.
package mpi

// abi is what differs between the two families of libraries. Open MPI's handles are the addresses
// of its symbols, and MPICH's are fixed numbers.
type abi struct {
	name                                            string
	world, sum, bytes, floats, doubles              uintptr
	errorsReturn, noInfo, inPlace, anySource, share uintptr
	sourceField                                     int // the place of MPI_SOURCE in a status, in ints
}

const minusOne = ^uintptr(0)

var mpich = abi{
	name: "MPICH", world: 0x44000000, sum: 0x58000003, bytes: 0x4c00010d, floats: 0x4c00040a, doubles: 0x4c00080b,
	errorsReturn: 0x54000001, noInfo: 0x1c000000, inPlace: minusOne, anySource: minusOne - 1, share: 1, sourceField: 2,
}

// abiOf tells the families apart by their symbols, since file names vary. symbol gives 0 for none.
func abiOf(symbol func(name string) uintptr) abi {
	if symbol("ompi_mpi_comm_world") == 0 {
		return mpich
	}
	return abi{
		name: "Open MPI", world: symbol("ompi_mpi_comm_world"), sum: symbol("ompi_mpi_op_sum"),
		bytes: symbol("ompi_mpi_byte"), floats: symbol("ompi_mpi_float"), doubles: symbol("ompi_mpi_double"),
		errorsReturn: symbol("ompi_mpi_errors_return"), noInfo: symbol("ompi_mpi_info_null"), inPlace: 1, anySource: minusOne,
	}
}

// threadSerialized lets any thread call, one at a time, as goroutines need.
const threadSerialized = 2
