package latency

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/testenv"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const secret = "hunter2"

func scalar(value string) string {
	return `{"status":"success","data":{"resultType":"scalar","result":[0,"` + value + `"]}}`
}

func connect(t *testing.T, rawURL, configFile string) *Prometheus {
	t.Helper()
	address, err := ParseURL(rawURL)
	if err != nil {
		t.Fatal(err)
	}
	settings, err := LoadConfig(configFile)
	if err != nil {
		t.Fatal(err)
	}
	p, err := NewPrometheus(address, settings)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// answer asks again when a query times out, as it does if the machine stalls.
func answer(t *testing.T, p *Prometheus) (got recommend.Latency) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got = p.Read(t.Context(), fleet.Spec{}); strings.Contains(got.Problem, "did not answer") {
			return errors.New(got.Problem)
		}
		return nil
	})
	return got
}

func TestAURLWorksAsPeopleTypeIt(t *testing.T) {
	for typed, want := range map[string]string{
		"localhost:9090":                     "http://localhost:9090",
		" https://[::1]:9090/prometheus/\n":  "https://[::1]:9090/prometheus",
		"http://localhost:9090/api/v1/query": "http://localhost:9090",
	} {
		if got, err := ParseURL(typed); err != nil || got.String() != want {
			t.Errorf("%q: got %v and %v, want %s", typed, got, err, want)
		}
	}
	for _, typed := range []string{"http://", "ftp://localhost", "http://me:" + secret + "%@localhost", "http://me:12/" + secret + "@localhost"} {
		if _, err := ParseURL(typed); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: got %v", typed, err)
		}
	}
}

func TestABadConfigFileIsRefusedWithoutItsSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"authorization: " + secret:                           "line 1",
		"basic_auth: {password:" + secret + "}":              "line 1: field password",
		"basic_auth: {password " + secret + "}":              "line 1: field password",
		"bearer_token: *" + secret:                           "unknown anchor",
		"bearer_token: !!int " + secret:                      "cannot decode",
		"proxy_url: http://me:" + secret + "%@proxy":         "percent-encode",
		"proxy_url: http://me:" + secret + "/x@proxy":        "percent-encode",
		"bearer_tokn: " + secret:                             "bearer_tokn",
		"bearer_token: " + secret + "\nbearer_token_file: a": "at most one",
	} {
		_, err := LoadConfig(testenv.WriteFile(t, filepath.Join(t.TempDir(), "client.yml"), text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTokenTLSAndTenantComeFromTheConfigFile(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/prefix/api/v1/query" || r.Header.Get("Authorization") != "Bearer "+secret || r.Header.Get("X-Scope-OrgID") != "team-a" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, scalar("12.5"))
	}))
	defer server.Close()
	dir := t.TempDir()
	testenv.WriteFile(t, filepath.Join(dir, "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	token := testenv.WriteFile(t, filepath.Join(dir, "token"), "expired\n")
	// As Notepad saves it.
	file := testenv.WriteFile(t, filepath.Join(dir, "client.yml"),
		"\ufeffauthorization: {credentials_file: token}\r\ntls_config: {ca_file: ca.pem}\r\nhttp_headers:\r\n  X-Scope-OrgID: {values: [team-a]}\r\n")

	p := connect(t, server.URL+"/prefix", file)
	if got := answer(t, p); !strings.Contains(got.Problem, "401") {
		t.Errorf("with the wrong token: got %+v", got)
	}
	testenv.WriteFile(t, token, secret+"\n")
	if got := answer(t, p); !got.P95.Is(12500 * time.Microsecond) {
		t.Errorf("once the token is rotated: got %+v", got)
	}
}

func TestAFailureNamesItsCauseAndNoSecret(t *testing.T) {
	page := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, "<html>"+secret)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"login page":         page(http.StatusOK),
		"403":                page(http.StatusForbidden),
		"502":                page(http.StatusBadGateway),
		"could not be asked": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		server := httptest.NewServer(handler)
		p := connect(t, "http://"+secret+":"+secret+"@"+server.Listener.Addr().String()+"?token="+secret, "")
		if got := answer(t, p); !strings.Contains(got.Problem, want) || strings.Contains(got.Problem, secret) {
			t.Errorf("got %+v, want %q", got, want)
		}
		server.Close()
	}
}
