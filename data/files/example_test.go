package files_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/data/files"
)

func ExampleReadFile() {
	table, err := files.ReadFile(context.Background(), "../../samples/iris.csv", files.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Len(), table.Names())
	// Output: 150 [sepal_length sepal_width petal_length petal_width species]
}
