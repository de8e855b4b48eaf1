package history_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestNoFlagRepeatsAMalformedURL(t *testing.T) {
	for _, command := range []string{
		"manifest keda --prometheus-url", "manifest schedule --prometheus-url", "manifest schedule --server",
		"review --prometheus-url", "review --server", "status --server", "check --target", "--web.external-url",
	} {
		for _, typed := range []string{"http://u:S3CR3T/x@127.0.0.1", "http://u:1/S3CR3T@127.0.0.1", "http://127.0.0.1:x/S3CR3T?k=S3CR3T"} {
			got := testenv.Run(t, testenv.Binary(t), append(strings.Fields(command), typed)...)
			if got.Code == 0 || strings.Contains(strings.ToUpper(got.Stdout+got.Stderr), "S3CR3T") {
				t.Errorf("%s %s: got %+v", command, typed, got)
			}
		}
	}
}

func TestNoFlagReadsAFileWithoutEnd(t *testing.T) {
	closed := testenv.FreeAddress(t)
	settings := testenv.WriteFile(t, filepath.Join(t.TempDir(), "client.yml"), "authorization: {credentials_file: /dev/zero}")
	for _, command := range []string{
		"check --config.file=/dev/zero",
		"check --kubernetes --kubeconfig=/dev/zero",
		"review --post-to=/dev/zero",
		"review --prometheus-url=" + closed + " --prometheus.config.file=/dev/zero",
		"review --prometheus-url=" + closed + " --prometheus.config.file=" + settings,
		"replay --trace=/dev/zero",
		"--web.config.file=/dev/zero --target=" + closed,
	} {
		got := testenv.Run(t, "sh", testenv.Capped(t, 512, strings.Fields(command)...)...)
		if got.Code == 0 || !regexp.MustCompile("limit of|not a regular file").MatchString(got.Stderr) {
			t.Errorf("%s: got %d, %.300s", command, got.Code, got.Stderr)
		}
	}
}
