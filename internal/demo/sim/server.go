package sim

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Server answers GET /state for each node of a fleet, on a loopback port of its own.
//
// A node that is down hangs up where a real one would refuse: giving up its
// port would let polls reach whichever program took it next.
type Server struct {
	fleet *Fleet
	now   func() time.Time

	mu sync.Mutex
	// ports are by node name, and stay open when a node leaves.
	ports map[string]*http.Server
}

// Serve returns a server that brings the fleet up to now, in whole seconds,
// before each answer. Pass [time.Now] for a live fleet, which should then start
// at about that time, or the fleet's own [Fleet.Now] to advance it by hand.
func Serve(fleet *Fleet, now func() time.Time) *Server {
	return &Server{fleet: fleet, now: now, ports: map[string]*http.Server{}}
}

// Targets returns the nodes to poll, opening a port for each that is new.
func (s *Server) Targets() ([]poller.Target, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ports == nil {
		return nil, net.ErrClosed
	}
	var targets []poller.Target
	for _, node := range s.observe().Snapshot.Nodes {
		if s.ports[node.Name] == nil {
			if err := s.listen(node.Name); err != nil {
				return nil, fmt.Errorf("simulated node %s: %w", node.Name, err)
			}
		}
		node.Address = s.ports[node.Name].Addr
		targets = append(targets, node.Target)
	}
	return targets, nil
}

// Close closes every port and connection.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, port := range s.ports {
		port.Close()
	}
	s.ports = nil
}

func (s *Server) observe() recommend.Observation {
	s.fleet.advanceTo(s.now().Truncate(time.Second))
	return s.fleet.Observe()
}

func (s *Server) listen(name string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /state", func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, name) })
	port := &http.Server{Addr: listener.Addr().String(), Handler: mux, ReadHeaderTimeout: 30 * time.Second}
	s.ports[name] = port
	go func() { _ = port.Serve(listener) }() // It ends on Close; any other end shows as failed polls.
	return nil
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, name string) {
	snapshot := s.observe().Snapshot
	i := slices.IndexFunc(snapshot.Nodes, func(n poller.Node) bool { return n.Name == name })
	if i < 0 {
		panic(http.ErrAbortHandler)
	}
	node := snapshot.Nodes[i]
	if node.Failure != nil {
		if node.Failure.Cause == poller.CauseTimeout {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	if node.State.Draining.Is(true) {
		w.Header().Set("Connection", "close")
	}
	_ = json.NewEncoder(w).Encode(newBody(node.State, snapshot.Time)) // A client that left needs no answer.
}
