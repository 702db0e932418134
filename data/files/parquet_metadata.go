package files

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a file's zone must not depend on what the machine has installed

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// annotation is what Arrow or pandas says about a column, and Parquet's own types cannot.
type annotation struct {
	durationUnit time.Duration // 0 unless the column holds durations
	isLocalTime  bool          // a timestamp with no zone
	zone         string
	indexLevel   int // from 1, if the column is part of pandas' index
}

func readAnnotations(file *parquet.File) (map[string]annotation, error) {
	annotations := map[string]annotation{}
	if text, ok := file.Lookup("pandas"); ok {
		if err := readPandasMetadata(text, annotations); err != nil {
			return nil, fmt.Errorf("pandas' metadata: %w", err)
		}
	}
	if text, ok := file.Lookup("ARROW:schema"); ok {
		if err := readArrowSchema(text, annotations); err != nil {
			return nil, fmt.Errorf("the Arrow schema: %w", err)
		}
	}
	return annotations, nil
}

func readPandasMetadata(text string, annotations map[string]annotation) error {
	var metadata struct {
		Index   []any `json:"index_columns"` // names, or ranges that take no column
		Columns []struct {
			Name     any    `json:"field_name"`
			Type     string `json:"numpy_type"`
			Metadata struct{ Timezone string }
		}
	}
	if err := json.Unmarshal([]byte(text), &metadata); err != nil {
		return err
	}
	units := map[string]time.Duration{"s]": time.Second, "ms]": time.Millisecond, "us]": time.Microsecond, "ns]": time.Nanosecond}
	for _, c := range metadata.Columns {
		annotations[fmt.Sprint(c.Name)] = annotation{durationUnit: units[strings.TrimPrefix(c.Type, "timedelta64[")], zone: c.Metadata.Timezone}
	}
	for i, level := range metadata.Index {
		if name, ok := level.(string); ok {
			a := annotations[name]
			a.indexLevel = i + 1
			annotations[name] = a
		}
	}
	return nil
}

// The places of fields in the tables of Arrow's Message.fbs and Schema.fbs, and the numbers of two types.
const (
	arrowMessageHeader = 8
	arrowSchemaFields  = 6
	arrowFieldName     = 4
	arrowFieldTypeID   = 8
	arrowFieldType     = 10
	arrowDurationUnit  = 4
	arrowTimestampZone = 6

	arrowTimestamp = 10
	arrowDuration  = 18
)

func readArrowSchema(text string, annotations map[string]annotation) error {
	content, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return err
	}
	content = []byte(strings.TrimPrefix(string(content), "\xff\xff\xff\xff"))[4:] // a marker and a length come first
	message := flatbuffers.Table{Bytes: content, Pos: flatbuffers.GetUOffsetT(content)}
	schema := flatChild(message, arrowMessageHeader)
	fields := flatbuffers.UOffsetT(schema.Offset(arrowSchemaFields))
	units := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
	for i := range schema.VectorLen(fields) {
		field := flatbuffers.Table{Bytes: content, Pos: schema.Indirect(schema.Vector(fields) + flatbuffers.UOffsetT(4*i))}
		name, details := flatString(field, arrowFieldName), flatChild(field, arrowFieldType)
		a := annotation{indexLevel: annotations[name].indexLevel} // pandas' types may predate a cast
		switch field.GetByteSlot(arrowFieldTypeID, 0) {
		case arrowDuration:
			a.durationUnit = units[details.GetInt16Slot(arrowDurationUnit, 1)]
		case arrowTimestamp:
			a.zone = flatString(details, arrowTimestampZone)
			a.isLocalTime = a.zone == ""
		}
		annotations[name] = a
	}
	return nil
}

func flatChild(parent flatbuffers.Table, place flatbuffers.VOffsetT) (child flatbuffers.Table) {
	parent.Union(&child, flatbuffers.UOffsetT(parent.Offset(place)))
	return child
}

func flatString(table flatbuffers.Table, place flatbuffers.VOffsetT) string {
	offset := flatbuffers.UOffsetT(table.Offset(place))
	if offset == 0 {
		return ""
	}
	return string(table.ByteVector(table.Pos + offset))
}

// location reads a zone such as Asia/Tokyo or +09:00. With none, it is UTC.
func (a annotation) location() (*time.Location, error) {
	if t, err := time.Parse("-07:00", strings.TrimPrefix(a.zone, "UTC")); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(a.zone, offset), nil
	}
	return time.LoadLocation(cmp.Or(a.zone, "UTC"))
}
