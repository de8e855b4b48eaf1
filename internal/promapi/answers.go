package promapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
)

// Partial reports whether an answer with these warnings may lack data.
//
// Thanos, Cortex, M3 and Prometheus's remote read each answer from what they can
// reach, and say so in a warning of their own wording. So every warning counts, but
// for PromQL's advice about the query itself, which some versions list as a warning.
// Show none of them: they may quote the addresses and credentials of other servers.
func Partial(warnings v1.Warnings) bool {
	return slices.ContainsFunc(warnings, func(w string) bool { return !strings.HasPrefix(w, "PromQL info:") })
}

// TooMuch reports a query that the store found too large or too slow, and may answer in parts.
func TooMuch(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.tooMuch()
}

// Cause says why a query failed, without the URL or a page of the server's, since either may hold a secret.
func Cause(err error) string {
	var (
		refused   *refusal
		answer    *v1.Error
		transport *url.Error
	)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "Prometheus did not answer in time"
	case errors.As(err, &refused):
		return refused.Error()
	case errors.As(err, &answer) && answer.Type == v1.ErrBadResponse:
		return "the answer is not that of Prometheus's API; is --prometheus-url its base URL, with no login page in front?"
	case errors.As(err, &answer):
		return "Prometheus could not run the query: " + shown(answer.Msg)
	case errors.As(err, &transport):
		err = transport.Err
	}
	return "Prometheus could not be asked: " + err.Error()
}

// wholeAnswers keeps two things that Prometheus's client drops: the reason for
// most refusals, and VictoriaMetrics's mark of a partial answer, which becomes a warning.
type wholeAnswers struct{ api.Client }

func (c wholeAnswers) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	response, body, err := c.Client.Do(ctx, request)
	if err != nil {
		return response, body, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		return response, body, refusalOf(response.StatusCode, body)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) == nil && string(fields["isPartial"]) == "true" {
		fields["warnings"] = json.RawMessage(`["isPartial is true"]`)
		body, err = json.Marshal(fields)
	}
	return response, body, err
}

// refusal is an answer with an error's status. Stores agree on statuses, but not on the API's errorType.
type refusal struct {
	status int
	// reason is in the store's own words. It is empty if the answer was a page, as from a proxy.
	reason string
}

func refusalOf(status int, body []byte) *refusal {
	var answer struct{ Error string }
	if json.Unmarshal(body, &answer) != nil && strings.HasPrefix(http.DetectContentType(body), "text/plain") {
		answer.Error = string(body)
	}
	return &refusal{status, answer.Error}
}

// overLimit matches how stores word a query that ran out of time or room, when its status is a server's error.
var overLimit = regexp.MustCompile(`(?i)timed out|time ?out|deadline|exceed|too large|larger than`)

func (r *refusal) tooMuch() bool {
	switch r.status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusGatewayTimeout:
		return true
	}
	return r.status >= http.StatusInternalServerError && overLimit.MatchString(r.reason)
}

func (r *refusal) Error() string {
	said := strings.TrimSpace(fmt.Sprintf("Prometheus answered %d %s", r.status, http.StatusText(r.status)))
	switch {
	case r.status < http.StatusInternalServerError && r.status != http.StatusTooManyRequests && !r.tooMuch():
		// The reason is left out, since a refusal of credentials or of a path may quote them.
		return said + "; check --prometheus-url, and the credentials in --prometheus.config.file"
	case shown(r.reason) == "":
		return said
	}
	return said + ": " + shown(r.reason)
}

// notWorthRepeating reports an answer that the same query would only get again. It leaves the body to be read.
func notWorthRepeating(response *http.Response) bool {
	const longestRefusal = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(response.Body, longestRefusal)) // The status is enough without it.
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return refusalOf(response.StatusCode, body).tooMuch()
}

var (
	// quotedURL matches a URL, or a path with a query, either of which may hold a secret.
	quotedURL   = regexp.MustCompile(`\w+://\S+|/\S*\?\S+`)
	unprintable = regexp.MustCompile(`[\s\pC]+`)
)

// shown makes a store's words one short line. It keeps their end, since VictoriaMetrics first repeats the whole query.
func shown(reason string) string {
	const longest = 300
	line := []rune(strings.TrimSpace(unprintable.ReplaceAllString(quotedURL.ReplaceAllString(reason, "URL"), " ")))
	if len(line) > longest {
		return "..." + string(line[len(line)-longest:])
	}
	return string(line)
}
