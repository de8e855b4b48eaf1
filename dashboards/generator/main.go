// Command generator writes the Grafana dashboards into a folder. It is a module
// of its own so that the product does not depend on Grafana's SDK.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: generator FOLDER")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func boards() []board { return []board{allFleets(), oneFleet(), theWeek(), theExporter()} }

func write(folder string) error {
	for _, b := range boards() {
		data, err := b.encode()
		if err != nil {
			return fmt.Errorf("%s: %w", b.uid, err)
		}
		if err := os.WriteFile(filepath.Join(folder, b.file()), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (b board) file() string { return b.uid + ".json" }

func (b board) encode() ([]byte, error) {
	built, err := b.build()
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(built, "", "  ")
	return append(data, '\n'), err
}
