package exporter_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestTheDocsNameEveryKeyOfTheAPI(t *testing.T) {
	t.Parallel()
	page, exporter := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "docs/api.md")), watchingAFleet(t)
	for _, path := range []string{"/api/v1/recommendations", "/api/v1/fleets"} {
		body := exporter.Await(t, path, `"fleet":"chat`)
		if !json.Valid([]byte(body)) {
			t.Fatalf("%s is not JSON: %s", path, body)
		}
		for _, key := range regexp.MustCompile(`[{,]"(\w+)":`).FindAllStringSubmatch(body, -1) {
			if !strings.Contains(page, "`"+key[1]+"`") {
				t.Errorf("%s has the key %s, which docs/api.md does not name", path, key[1])
			}
		}
	}
}
