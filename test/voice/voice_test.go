// Package voice_test keeps every kind of message that the product gives people
// in one file, testdata/voice.txt, so that they can be read together.
package voice_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// message is one case, as a person sees it.
type message struct {
	name   string
	blocks []document.Block
	// codes are those that it is an example of, as api/codes.txt writes them.
	codes []string
}

func TestVoice(t *testing.T) {
	var text strings.Builder
	var covered []string
	for _, part := range []struct {
		title    string
		messages func(*testing.T) []message
	}{
		{"ADVICE", adviceMessages},
		{"STEPS", stepMessages},
		{"FINDINGS", findingMessages},
		{"REVIEW", reviewMessages},
	} {
		d := document.Document{Title: "# " + part.title}
		for _, m := range part.messages(t) {
			d.Sections, covered = append(d.Sections, document.Section{Title: m.name, Blocks: m.blocks}), append(covered, m.codes...)
		}
		if err := d.WriteText(&text, document.Terminal{Width: 100}); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(&text)
	}
	testenv.Golden(t, "testdata/voice.txt", text.String())

	codes := strings.Split(testenv.ReadFile(t, filepath.Join(testenv.Root(t), "api", "codes.txt")), "\n")
	for _, code := range recommend.Codes() {
		codes = append(codes, "finding "+string(code))
	}
	for _, code := range codes {
		if kind, _, _ := strings.Cut(code, " "); slices.Contains([]string{"reason", "blocked", "finding"}, kind) && !slices.Contains(covered, code) {
			t.Errorf("no case shows the %s", code)
		}
	}
}
