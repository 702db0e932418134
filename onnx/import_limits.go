package onnx

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The limits that keep a crafted file from taking all memory. docs/onnx-import.md states them.
const (
	maxImportBytes   = 1 << 30
	maxImportParts   = 1 << 20 // messages and strings, which take far more memory than their bytes
	maxImportDepth   = 32
	maxImportNodes   = 20_000
	maxImportAxes    = 8
	maxImportTaps    = 4096 // of a max pool, which compiles to an op for each
	maxImportNumbers = 1 << 28
)

// notImportable is something that ONNX allows and the importer does not.
type notImportable string

func (e notImportable) Error() string { return string(e) + " is not supported" }

func (notImportable) Unwrap() error { return errors.ErrUnsupported }

func cannotImport(format string, args ...any) error {
	return notImportable(fmt.Sprintf(format, args...))
}

// allowance counts numbers before they are allocated.
type allowance struct{ spent, limit int }

func (a *allowance) spend(shape ...int) error {
	if len(shape) > maxImportAxes {
		return cannotImport("a tensor of more than %d axes", maxImportAxes)
	}
	size, empty := 1.0, false
	for _, length := range shape {
		if length < 0 {
			return fmt.Errorf("shape %v has a negative length", shape)
		}
		size, empty = size*float64(max(length, 1)), empty || length == 0
	}
	if size > float64(a.limit-a.spent) {
		return fmt.Errorf("shape %v takes the model over the limit of %d numbers", shape, a.limit)
	}
	if !empty {
		a.spent += int(size)
	}
	return nil
}

// countParts adds the messages and strings in an encoded message to parts, without decoding them.
func countParts(encoded []byte, message protoreflect.MessageDescriptor, depth int, parts *int) error {
	for len(encoded) > 0 {
		number, kind, length := protowire.ConsumeField(encoded)
		if length < 0 {
			return protowire.ParseError(length)
		}
		if kind == protowire.BytesType {
			if *parts++; *parts > maxImportParts || depth > maxImportDepth {
				return fmt.Errorf("it is over the limit of %d parts, nested %d deep", maxImportParts, maxImportDepth)
			}
			if field := message.Fields().ByNumber(number); field != nil && field.Message() != nil {
				_, _, tag := protowire.ConsumeTag(encoded)
				inner, _ := protowire.ConsumeBytes(encoded[tag:])
				if err := countParts(inner, field.Message(), depth+1, parts); err != nil {
					return err
				}
			}
		}
		encoded = encoded[length:]
	}
	return nil
}
