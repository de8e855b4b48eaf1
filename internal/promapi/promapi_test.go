package promapi

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const secret = "hunter2"

const result = `"data":{"resultType":"scalar","result":[0,"12.5"]}`

func connect(t *testing.T, rawURL, configFile string) v1.API {
	t.Helper()
	address, err := ParseURL(rawURL)
	if err != nil {
		t.Fatal(err)
	}
	settings, err := LoadConfig(configFile)
	if err != nil {
		t.Fatal(err)
	}
	p, err := New(address, settings)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// failure is the cause for which a query fails, or nothing.
func failure(t *testing.T, p v1.API) string {
	if _, _, _, err := p.Query(t.Context(), "up", time.Time{}); err != nil {
		return Cause(err)
	}
	return ""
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
		fmt.Fprint(w, `{"status":"success",`+result+"}")
	}))
	defer server.Close()
	dir := t.TempDir()
	testenv.WriteFile(t, filepath.Join(dir, "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	token := testenv.WriteFile(t, filepath.Join(dir, "token"), "expired\n")
	// As Notepad saves it.
	file := testenv.WriteFile(t, filepath.Join(dir, "client.yml"),
		"\ufeffauthorization: {credentials_file: token}\r\ntls_config: {ca_file: ca.pem}\r\nhttp_headers:\r\n  X-Scope-OrgID: {values: [team-a]}\r\n")

	p := connect(t, server.URL+"/prefix", file)
	if got := failure(t, p); !strings.Contains(got, "401") {
		t.Errorf("with the wrong token: got %q", got)
	}
	testenv.WriteFile(t, token, secret+"\n")
	if got := failure(t, p); got != "" {
		t.Errorf("once the token is rotated: got %q", got)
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
		t.Run(want, func(t *testing.T) {
			t.Parallel() // Some wait out their retries.
			server := httptest.NewServer(handler)
			defer server.Close()
			p := connect(t, "http://"+secret+":"+secret+"@"+server.Listener.Addr().String()+"?token="+secret, "")
			if got := failure(t, p); !strings.Contains(got, want) || strings.Contains(got, secret) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestEachStoresRefusalIsAskedAgainOrInPartsAndKeepsItsReason(t *testing.T) {
	inJSON := func(kind, reason string) string {
		return fmt.Sprintf(`{"status":"error","errorType":%q,"error":%q}`, kind, reason)
	}
	for _, c := range []struct {
		status       int
		body, reason string
		tooMuch      bool
	}{
		{422, inJSON("execution", "would load too many samples"), "too many samples", true},
		{422, inJSON("422", "error when executing query="+strings.Repeat("up or ", 200)+": see -search.maxSamplesPerQuery"), "maxSamplesPerQuery", true},
		{503, inJSON("timeout", "query timed out in expression evaluation"), "timed out in expression", true},
		{500, inJSON("internal", "exceeded chunks limit at http://me:"+secret+"@store"), "chunks limit", true},
		{413, "response larger than the max", "larger than", true},
		{504, "<html>" + secret, "504", true},
		{429, "too many outstanding requests\n\x1b[2J/api?token=" + secret, "outstanding requests", false},
		{429, inJSON("429", "the rate limit is exceeded"), "rate limit", false},
		{503, inJSON("unavailable", "TSDB not ready"), "not ready", false},
	} {
		var tries atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			tries.Add(1)
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		_, _, _, err := connect(t, server.URL, "").Query(t.Context(), "up", time.Time{})
		cause := Cause(err)
		if TooMuch(err) != c.tooMuch || (tries.Load() == 1) != c.tooMuch || !strings.Contains(cause, c.reason) ||
			strings.Contains(cause, secret) || strings.Contains(cause, "--prometheus-url") || len(cause) > 400 {
			t.Errorf("%d %s: got %q after %d tries, and TooMuch is %t", c.status, c.reason, cause, tries.Load(), TooMuch(err))
		}
		server.Close()
	}
}

func TestEachStoresMarkOfAPartialAnswerIsSeen(t *testing.T) {
	for name, c := range map[string]struct {
		mark    string
		partial bool
	}{
		"no mark":                      {``, false},
		"an empty list":                {`"warnings":[],`, false},
		"VictoriaMetrics, whole":       {`"isPartial":false,`, false},
		"advice about the query":       {`"infos":["PromQL info: metric might not be a counter"],`, false},
		"that advice among warnings":   {`"warnings":["PromQL info: metric might not be a counter"],`, false},
		"VictoriaMetrics, partial":     {`"isPartial": true,`, true},
		"Thanos, with a store down":    {`"warnings":["fetch series: connection refused"],`, true},
		"Cortex":                       {`"warnings":["query result may contain partial data"],`, true},
		"series that PromQL left out":  {`"warnings":["PromQL warning: bucket label is missing"],`, true},
		"advice, and then a real gap":  {`"warnings":["PromQL info: x","remote_read: timeout"],`, true},
		"advice, and a mark beside it": {`"isPartial":true,"warnings":["PromQL info: x"],`, true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"status":"success",`+c.mark+result+"}")
		}))
		value, warnings, _, err := connect(t, server.URL, "").Query(t.Context(), "up", time.Time{})
		if err != nil || !strings.Contains(value.String(), "12.5") || Partial(warnings) != c.partial {
			t.Errorf("%s: got %v, %q and %v", name, value, warnings, err)
		}
		server.Close()
	}
}
