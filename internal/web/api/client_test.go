package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTheClientRepeatsNoCredential(t *testing.T) {
	for _, answer := range []http.HandlerFunc{
		http.NotFound,
		func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "ftp://127.0.0.1", http.StatusFound) },
		func(w http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			http.Error(w, "no such user: "+user+":"+password, http.StatusUnauthorized)
		},
	} {
		server := httptest.NewServer(answer)
		defer server.Close()
		for _, form := range []string{
			"me:secret@HOST", "secret@HOST", "http://me:secret/x@HOST", "ftp://me:secret@HOST", "me:secret%@HOST", "me:1#secret@HOST",
			"HOST?token=secret", "http://HOST/prefix/?secret", "HOST/#token=secret",
		} {
			client, err := NewClient(strings.Replace(form, "HOST", server.Listener.Addr().String(), 1))
			if err == nil {
				_, err = Get[Fleets](t.Context(), client, FleetsPath, nil)
			}
			if err == nil || strings.Contains(fmt.Sprint(client, err), "secret") {
				t.Errorf("%s: the client is %v, and the error %v", form, client, err)
			}
		}
	}
}

func TestABusyDaemonIsAskedAgain(t *testing.T) {
	var tries atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1) <= 2 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	client, _ := NewClient(server.URL)
	if _, err := Get[Fleets](t.Context(), client, FleetsPath, nil); err != nil || tries.Load() != 3 {
		t.Errorf("got %v after %d tries", err, tries.Load())
	}
}
