package webhook_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/report/webhook"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const secretPath = "/services/T0/top_secret"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + secretPath
}

func post(ctx context.Context, urlOrFile string) error {
	hook, err := webhook.New(urlOrFile)
	if err != nil {
		return err
	}
	return hook.Post(ctx, "hello")
}

func file(t *testing.T, content string) string {
	return testenv.WriteFile(t, filepath.Join(t.TempDir(), "url"), content)
}

func TestAMessageArrivesHoweverTheURLWasSaved(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Text string }
		strict := json.NewDecoder(r.Body)
		strict.DisallowUnknownFields()
		err := strict.Decode(&body)
		if err != nil || body.Text != "hello" || r.Method != http.MethodPost || r.URL.Path != secretPath || r.Header.Get("Content-Type") != "application/json" {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	for _, given := range []string{url, url + "\n", file(t, url), file(t, "\ufeff "+url+"\r\n\r\n")} {
		if err := post(t.Context(), given); err != nil {
			t.Errorf("%q: %v", given, err)
		}
	}
}

func TestAFailureNamesItsCauseAndNotTheURL(t *testing.T) {
	answering := func(status int, body string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", secretPath+"/moved")
			http.Error(w, body, status)
		})
	}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	closed := testenv.FreeAddress(t) + secretPath

	for _, test := range []struct{ given, want string }{
		{answering(http.StatusGone, "channel_is_archived"), "410 Gone (channel_is_archived)"},
		{answering(http.StatusNotFound, "Cannot POST "+secretPath), "404 Not Found"},
		{answering(http.StatusForbidden, "top_secret"), "403 Forbidden"},
		{answering(http.StatusFound, ""), "302 Found"},
		{"http://" + closed, "connection refused"},
		{untrusted.URL + secretPath, "certificate is not trusted"},
		{strings.Replace(answering(http.StatusOK, ""), "http", "https", 1), "check the scheme"},
		{closed, "neither a URL that starts with https:// nor a file"},
		{"ftp://" + closed, "not a URL"},
		{"http://" + closed + "%zz", "not a URL"},
		{file(t, ""), "must hold one URL"},
		{file(t, "URL=http://"+closed), "must hold one URL"},
		{file(t, "http://"+closed+"\nhttp://"+closed), "must hold one URL"},
	} {
		err := post(t.Context(), test.given)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("%s: want %q and no part of the URL, got %v", test.given, test.want, err)
		}
	}
}

func TestARefusalInsideASuccessIsAFailureAndIsNotRepeated(t *testing.T) {
	for answer, refused := range map[string]bool{
		"": false, "ok": false, "1": false, "Accepted": false, `{"ok":true}`: false, `{"errcode":0,"errmsg":"ok"}`: false,
		`{"name":"spaces/a/messages/b","text":"Fix the error that failed"}`: false,

		"Webhook message delivery failed with error: HTTP 413": true, "Summary or Text is required.": true, "no_service": true,
		`{"ok":false,"error":"channel_not_found"}`: true, `{"success":false}`: true, `{"errcode":310000}`: true, `{"code":19001}`: true,
		`{"error":{"code":400}}`: true, "<!doctype html><html><title>Sign in</title>": true,
	} {
		var posts atomic.Int32
		err := post(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
			posts.Add(1)
			_, _ = io.WriteString(w, answer)
		}))
		if (err != nil) != refused || posts.Load() != 1 {
			t.Errorf("%s: got %v after %d posts", answer, err, posts.Load())
		}
	}
}

func TestAWebhookThatHangsIsGivenUp(t *testing.T) {
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := post(ctx, url); err == nil || !strings.Contains(err.Error(), "did not answer in time") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestWhatAUserWroteStaysText(t *testing.T) {
	if got, want := webhook.Literal("<!channel> & `*@here*`\nnext"), webhook.Markup("`&lt;!channel&gt; &amp; '*@here*' next`"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := webhook.Text("Add 1 node: 3 → 4 (+$1,073.00 a month) at 09:30, for 5 @channel."), webhook.Markup("Add 1 node: 3 → 4 (+$1,073.00 a month) at 09:30, for 5 `@channel`."); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := webhook.Link("http://host/a|b?c=1&d=>", "open"), webhook.Markup("<http://host/a%7Cb?c=1&amp;d=&gt;|open>"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
