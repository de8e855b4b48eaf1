package exporter_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

func TestTLSAndBasicAuth(t *testing.T) {
	t.Parallel()
	// httptest has a certificate for 127.0.0.1, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte("hunter2"), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	dir, address := t.TempDir(), testenv.FreeAddress(t)
	write := func(name, text string) string { return testenv.WriteFile(t, filepath.Join(dir, name), text) }
	certificate := write("tls.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	write("tls.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	config := write("web.yml", fmt.Sprintf("tls_server_config: {cert_file: tls.crt, key_file: tls.key}\nbasic_auth_users: {ops: %q}", hash))
	exporter := testenv.Start(t, testenv.Binary(t), "--target", fakenode.Start(t, fakenode.Holding(1)).Address,
		"--web.listen-address", address, "--web.config.file", config, "--log.level=debug", "--state-poll-interval=1h", "--state-poll-timeout=1h")

	expect := func(want int, prefix, path string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			resp, err := lender.Client().Get(prefix + address + path)
			if err != nil {
				return err
			}
			resp.Body.Close()
			if resp.StatusCode != want {
				return fmt.Errorf("%s%s: got %d, want %d", prefix, path, resp.StatusCode, want)
			}
			return nil
		})
	}
	for _, path := range []string{"/-/ready", "/metrics", "/api/v1/recommendations", "/api/v1/fleets"} {
		expect(http.StatusOK, "https://ops:hunter2@", path)
		expect(http.StatusUnauthorized, "https://ops:hunter2x@", path)
		expect(http.StatusUnauthorized, "https://", path)
	}
	expect(http.StatusBadRequest, "http://", "/metrics")
	if strings.Contains(exporter.Output(), "hunter2") {
		t.Error("the password is in the log")
	}

	if runtime.GOOS == "linux" { // Elsewhere Go asks the system for its roots.
		testenv.Eventually(t, func() error { // A stall can outlast the time that Go gives a handshake.
			status := exec.Command(testenv.Binary(t), "status", "--server", "https://ops:hunter2@"+address)
			status.Env = append(status.Environ(), "SSL_CERT_FILE="+certificate)
			output, err := status.CombinedOutput()
			if err != nil {
				return fmt.Errorf("status: %w\n%s", err, output)
			}
			if !strings.Contains(string(output), "── default: ") {
				t.Errorf("status gives:\n%s", output)
			}
			return nil
		})
	}
}
