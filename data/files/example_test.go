package files_test

import (
	"context"
	"fmt"
	"log"
	"strings"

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

func ExampleBlocks() {
	stream := strings.NewReader("width,height\n" + strings.Repeat("1.5,2\n", 300_000))
	for block, err := range files.Blocks(context.Background(), stream, files.Options{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(block.Len(), block.Names())
	}
	// Output:
	// 125000 [width height]
	// 125000 [width height]
	// 50000 [width height]
}
