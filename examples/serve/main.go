// Serve answers POST /predict with a model that is embedded in the program:
//
//	curl localhost:8080/predict -d '[{"sepal_length":5.1,"sepal_width":3.5,"petal_length":1.4,"petal_width":null}]'
//
// Its model is that of "xigua train samples/iris.csv --target species --model mlp --hidden 16".
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

//go:embed iris.safetensors
var saved []byte

const maxRequestBytes = 1 << 20

func main() {
	address := flag.String("listen", "localhost:8080", "the address to listen on")
	flag.Parse()
	model, err := models.Read(bytes.NewReader(saved))
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: *address, Handler: routes(model), ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	log.Print("listening on ", *address)
	log.Fatal(server.ListenAndServe())
}

type answer struct {
	Class         string             `json:"class"`
	Probabilities map[string]float64 `json:"probabilities"`
	Unknown       []string           `json:"unknown,omitempty"`
	OutOfRange    []string           `json:"out_of_range,omitempty"`
}

// routes shares the one model among all requests, with no lock.
func routes(model *models.Model) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /predict", func(w http.ResponseWriter, r *http.Request) {
		var rows []data.Row
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		decoder.UseNumber() // so that a long code keeps its digits
		if err := decoder.Decode(&rows); err != nil {
			http.Error(w, "expected a JSON list of rows: "+err.Error(), http.StatusBadRequest)
			return
		}
		answers := make([]answer, len(rows))
		for i, row := range rows {
			p, err := model.PredictRow(row)
			if err != nil {
				http.Error(w, fmt.Sprintf("row %d: %v", i+1, err), http.StatusUnprocessableEntity)
				return
			}
			answers[i] = answer{p.Class, map[string]float64{}, p.Unknown, p.OutOfRange}
			for j, probability := range p.Probabilities {
				answers[i].Probabilities[model.Target.Classes[j]] = probability
			}
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(answers); err != nil {
			log.Print(err)
		}
	})
	return mux
}
