// Package latency reads each fleet's p95 request latency from the user's Prometheus.
package latency

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	// timeout bounds a query, with its wait for a turn.
	timeout = 10 * time.Second
	// mostQueries may be in flight at once, however many fleets there are.
	mostQueries = 16
)

// Prometheus is a server of Prometheus's query API. It is safe for concurrent use.
type Prometheus struct {
	api v1.API
	// turns holds a value for each query in flight.
	turns chan struct{}
}

// ParseURL takes a server's URL, or its HOST:PORT. No error repeats any of it, since it may hold a password.
func ParseURL(text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	// With an unescaped / or # in it, a password parses as a port and what follows.
	if err != nil || address.Hostname() == "" || strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") {
		return nil, errors.New("not a URL such as http://localhost:9090; percent-encode any password in it")
	}
	if address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the scheme must be http or https")
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/api/v1/query")
	return address, nil
}

// LoadConfig reads a file of Prometheus's HTTP client settings. With no file it returns the defaults.
func LoadConfig(file string) (config.HTTPClientConfig, error) {
	if file == "" {
		return config.DefaultHTTPClientConfig, nil
	}
	settings, _, err := config.LoadHTTPConfigFile(file)
	if err != nil {
		return config.HTTPClientConfig{}, withoutValues(err)
	}
	return *settings, nil
}

// withoutValues drops what the YAML and URL parsers quote from the file, which may be a secret.
func withoutValues(err error) error {
	if _, ok := errors.AsType[*url.Error](err); ok {
		return errors.New("a URL in it is not valid; percent-encode any password")
	}
	// A mistyped line turns a value into part of a key, as in {password:secret}.
	text := regexp.MustCompile(`(field \w*).*( not found)`).ReplaceAllString(err.Error(), "$1$2")
	return errors.New(regexp.MustCompile("(?s) (`.*`|'.*')").ReplaceAllString(text, ""))
}

// NewPrometheus does not connect, so a server that is down is no error.
func NewPrometheus(address *url.URL, settings config.HTTPClientConfig) (*Prometheus, error) {
	httpClient, err := config.NewClientFromConfig(settings, "latency", config.WithUserAgent("celld-exporter"))
	if err != nil {
		return nil, err
	}
	client, err := api.NewClient(api.Config{Address: address.String(), Client: httpClient})
	if err != nil {
		return nil, err
	}
	return &Prometheus{v1.NewAPI(client), make(chan struct{}, mostQueries)}, nil
}

// Read asks for a fleet's latency, and waits for the answer.
func (p *Prometheus) Read(ctx context.Context, spec fleet.Spec) recommend.Latency {
	return p.read(ctx, queryFor(spec))
}

func (p *Prometheus) read(ctx context.Context, q query) recommend.Latency {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return failed(ctx.Err())
	}
	// With no time given the server uses its own, so a difference of clocks does not matter.
	value, _, _, err := p.api.Query(ctx, q.text, time.Time{}, v1.WithTimeout(timeout))
	if err != nil {
		return failed(err)
	}
	return q.interpret(value)
}

// failed names the cause without the URL or a page of the server's, since either may hold a secret.
func failed(err error) recommend.Latency {
	var (
		refusal   *v1.Error
		transport *url.Error
	)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return unreadable("Prometheus did not answer within %s", timeout)
	case errors.As(err, &refusal) && refusal.Type == v1.ErrBadResponse:
		return unreadable("the answer is not that of Prometheus's API; is --prometheus-url its base URL, with no login page in front?")
	case errors.As(err, &refusal) && refusal.Type == v1.ErrClient:
		return unreadable("Prometheus refused the request (%s); check --prometheus-url, and the credentials in --prometheus.config.file", refusal.Msg)
	case errors.As(err, &refusal):
		return unreadable("Prometheus could not run the query: %s", refusal.Msg)
	case errors.As(err, &transport):
		err = transport.Err
	}
	return unreadable("Prometheus could not be asked: %v", err)
}

func unreadable(format string, args ...any) recommend.Latency {
	return recommend.Latency{Problem: fmt.Sprintf(format, args...)}
}
