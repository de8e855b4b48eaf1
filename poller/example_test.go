package poller_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

func ExamplePoller_Poll() {
	celld := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"occupied":2,"shedding":"memory","residents":["Room:a","Room:b"]}`)
	}))
	defer celld.Close()

	p := poller.New(poller.Options{Timeout: time.Minute})
	defer p.Close()
	targets := []poller.Target{{Name: "chat-0", Address: celld.Listener.Addr().String()}}
	for _, node := range p.Poll(context.Background(), targets, poller.Snapshot{}).Nodes {
		if node.Failure != nil {
			fmt.Println(node.Name, "failed:", node.Failure)
			continue
		}
		fmt.Println(node.Name, "holds", node.State.Occupied, "cells, and sheds for", node.State.SheddingReason)
		fmt.Println("its release reports memory:", node.State.RSSBytes.IsKnown())
	}
	// Output:
	// chat-0 holds 2 cells, and sheds for memory
	// its release reports memory: false
}
