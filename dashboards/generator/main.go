// Command generator writes the Grafana dashboards into a folder. It is a module
// of its own so that the product does not depend on Grafana's SDK.
package main

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generator FOLDER")
	}
	for _, b := range boards() {
		data, err := b.encode()
		if err == nil {
			err = os.WriteFile(filepath.Join(os.Args[1], b.file()), data, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", b.uid, err)
		}
	}
}

func boards() []board { return []board{allFleets(), oneFleet(), theWeek(), theExporter()} }
