// Command tables compares the default recipe with scikit-learn, and the CSV reader with pandas.
//
//	go run ./bench/tables -in FOLDER   the nine tables that docs/ensemble.md lists
//	go run ./bench/tables A.csv B.csv  any tables, with the target last
//	go run ./bench/tables -load 1000000
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"log"
	"os"
	"path/filepath"

	"github.com/xigua-nn/xigua/bench"
	"github.com/xigua-nn/xigua/data"
)

//go:embed peers.py
var script string

// table is a file with what the peers are told about it. xigua is told the target and the task alone.
type table struct {
	Path   string    `json:"path"`
	Target string    `json:"target"`
	Task   data.Task `json:"task"`
	Drop   []string  `json:"drop"`
}

var nine = []table{
	{"iris.csv", "species", data.Auto, nil},
	{"wine.csv", "class", data.Auto, nil},
	{"wdbc.csv", "diagnosis", data.Auto, []string{"id"}},
	{"digits.csv", "digit", data.Auto, nil},
	{"penguins.csv", "species", data.Auto, nil},
	{"titanic.csv", "Survived", data.Auto, []string{"PassengerId", "Name", "Ticket", "Cabin"}},
	{"winequality-red.csv", "quality", data.Regress, nil},
	{"auto-mpg.csv", "mpg", data.Auto, []string{"name"}},
	{"california_housing.csv", "median_house_value", data.Auto, nil},
}

func main() {
	log.SetFlags(0)
	folder := flag.String("in", "", "`folder` that holds the nine tables")
	seeds := flag.Int("seeds", 3, "number of seeds")
	peers := flag.Bool("peers", true, "also run scikit-learn")
	rows := flag.Int("load", 0, "time the loading of so many `rows` of 50 numbers instead")
	read := flag.String("read", "", "only read this `file`, as the child process of -load")
	flag.Parse()

	var tables []table
	for i := 0; i < len(nine) && *folder != ""; i++ {
		tables = append(tables, nine[i])
		tables[i].Path = filepath.Join(*folder, tables[i].Path)
	}
	for _, path := range flag.Args() {
		tables = append(tables, table{Path: path})
	}
	var err error
	switch ctx := context.Background(); {
	case *read != "":
		err = timeReading(ctx, *read)
	case *rows > 0:
		err = compareLoading(ctx, *rows)
	case len(tables) == 0:
		flag.Usage()
	default:
		err = compareAccuracy(ctx, tables, *seeds, *peers)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// askPython gives the script a request, and reads its answer.
func askPython(ctx context.Context, request, answer any) error {
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	command, err := bench.Python(ctx, script, string(text))
	if err != nil {
		return err
	}
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return err
	}
	return json.Unmarshal(output, answer)
}
