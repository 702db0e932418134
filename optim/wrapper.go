package optim

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// wrapper is an optimiser that leaves the step itself to another.
type wrapper interface{ inner() Optimizer }

// orAdam gives the default for an optimiser that was left out.
func orAdam(o Optimizer) Optimizer {
	if v := reflect.ValueOf(o); o == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return Adam{}
	}
	return o
}

// marshalWrapper names the inner optimiser's type. A checkpoint knows its optimiser by its JSON,
// and the fields alone would not tell Momentum from Nesterov.
func marshalWrapper(w wrapper, field string, value any) ([]byte, error) {
	inner, _ := json.Marshal(w.inner()) // one that has no JSON is known by its type
	return json.Marshal(map[string]any{field: value, "Type": fmt.Sprintf("%T", w.inner()), "Optimizer": json.RawMessage(inner)})
}
