package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/xigua-nn/xigua/data/files"
)

const loadColumns = 50

// reading is what a process that read one file took.
type reading struct {
	Seconds float64 `json:"seconds"`
	PeakMB  float64 `json:"peak_mb"`
}

func compareLoading(ctx context.Context, rows int) error {
	fmt.Printf("%d rows of %d numbers take %d MB in float32.\n\n", rows, loadColumns, rows*loadColumns*4/1_000_000)
	fmt.Println("| Numbers | Seconds: xigua | pandas | Peak MB: xigua | pandas |\n|---|--:|--:|--:|--:|")
	for _, style := range []struct {
		name           string
		decimals, bits int
	}{{"four decimals", 4, 64}, {"float32 in full", -1, 32}, {"float64 in full", -1, 64}} {
		file, err := os.CreateTemp("", "xigua-*.csv")
		if err != nil {
			return err
		}
		var own, peer reading
		if err = writeNumbers(file, rows, style.decimals, style.bits); err == nil {
			err = cmp.Or(readInChild(ctx, file.Name(), &own), askPython(ctx, map[string]string{"load": file.Name()}, &peer))
		}
		if err := cmp.Or(err, os.Remove(file.Name())); err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f | %.2f | %.0f | %.0f |\n", style.name, own.Seconds, peer.Seconds, own.PeakMB, peer.PeakMB)
	}
	return nil
}

func writeNumbers(file *os.File, rows, decimals, bits int) error {
	w, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	for row := -1; row < rows; row++ {
		line := w.AvailableBuffer()
		for column := range loadColumns {
			if row < 0 {
				line = fmt.Append(line, "c", column)
			} else {
				line = strconv.AppendFloat(line, random.NormFloat64(), 'f', decimals, bits)
			}
			line = append(line, ',')
		}
		_, _ = w.Write(append(line[:len(line)-1], '\n')) // Flush has the error
	}
	return cmp.Or(w.Flush(), file.Close())
}

func readInChild(ctx context.Context, path string, r *reading) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	output, err := exec.CommandContext(ctx, self, "-read", path).Output()
	return cmp.Or(err, json.Unmarshal(output, r))
}

// timeReading needs Linux for the peak.
func timeReading(ctx context.Context, path string) error {
	start := time.Now()
	_, err := files.ReadFile(ctx, path, files.Options{})
	r := reading{Seconds: time.Since(start).Seconds()}
	status, statusErr := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, scanErr := fmt.Sscan(peak, &r.PeakMB)
	r.PeakMB *= 1024 / 1e6
	return cmp.Or(err, statusErr, scanErr, json.NewEncoder(os.Stdout).Encode(r))
}
