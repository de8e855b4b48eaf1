package cost_test

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// nodesVariable makes the test binary serve nodes, so that their cost is another process's.
const nodesVariable = "COST_NODES"

func TestMain(m *testing.M) {
	if spec := os.Getenv(nodesVariable); spec != "" {
		if err := serveNodes(spec); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// nodes describes the nodes of one measurement.
type nodes struct {
	count, cells int
	// sick makes every other node hang, drip or reset.
	sick bool
}

// start returns the nodes' addresses.
func (n nodes) start(b *testing.B) []string {
	cmd := exec.Command(os.Args[0], testenv.WriteFile(b, filepath.Join(b.TempDir(), "state.json"), n.body(b)))
	cmd.Env, cmd.Stderr = append(os.Environ(), fmt.Sprintf("%s=%d %t", nodesVariable, n.count, n.sick)), os.Stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait()
	})
	var addresses []string
	for lines := bufio.NewScanner(stdout); len(addresses) < n.count; addresses = append(addresses, lines.Text()) {
		if !lines.Scan() {
			b.Fatalf("only %d nodes started; each takes two file descriptors", len(addresses))
		}
	}
	return addresses
}

// body is the written body of 1,000 cells, with each cell repeated to make more.
func (n nodes) body(b *testing.B) string {
	written := testenv.ReadFile(b, filepath.Join(testenv.Root(b), "poller/testdata/v0.6.0-1000-resident.json"))
	return regexp.MustCompile(`"Room:\w+"(:1)?`).ReplaceAllStringFunc(written, func(cell string) string {
		return cell + strings.Repeat(","+cell, n.cells/1000-1)
	})
}

// serveNodes prints each node's address, and serves until stdin closes.
func serveNodes(spec string) error {
	var n nodes
	if _, err := fmt.Sscan(spec, &n.count, &n.sick); err != nil {
		return err
	}
	body, err := os.ReadFile(os.Args[1])
	if err != nil {
		return err
	}
	for i := range n.count {
		answer := func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", fmt.Sprint(len(body)))
			_, _ = w.Write(body)
		}
		if n.sick && i%2 == 1 {
			answer = []http.HandlerFunc{fakenode.Hang, fakenode.DripEvery(500 * time.Millisecond), fakenode.Reset}[i/2%3]
		}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		go func() { log.Fatal(http.Serve(listener, http.HandlerFunc(answer))) }()
		fmt.Println(listener.Addr())
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
