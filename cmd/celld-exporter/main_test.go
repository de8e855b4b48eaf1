package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/app"
)

func TestBadUsageRepeatsNoCredential(t *testing.T) {
	for _, args := range [][]string{
		{"status", "http://me:hunter2@host:1"},
		{"review", "https://me:a/b@hunter2@host:1/path"},
		{"status", "http://host:1/?token=hunter2"},
		{"status", "--output", "http://me:hunter2@host:1"},
		{"manifest", "keda", "--prometheus-url=http://me:hunter2%zz@host:1"},
	} {
		err := run(args)
		if !errors.Is(err, app.ErrUsage) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", args, err)
		}
	}
}
