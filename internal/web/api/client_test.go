package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheClientRepeatsNoCredential(t *testing.T) {
	for _, answer := range []http.HandlerFunc{
		http.NotFound,
		func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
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
