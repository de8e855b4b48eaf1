package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/input"
)

// Client asks a running daemon.
type Client struct {
	base *url.URL
}

// NewClient takes a daemon's URL, or its HOST:PORT. The URL may have a path
// prefix, and a user and password for basic auth, which no error repeats.
// Its query and fragment, which may hold a token, are dropped.
func NewClient(server string) (*Client, error) {
	base, err := input.ParseURL(server)
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	return &Client{&url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host, Path: base.Path, RawPath: base.RawPath}}, nil
}

// String returns the daemon's URL, without a user or password.
func (c *Client) String() string { return input.ShowURL(c.base) }

// Get decodes the body at one of the API's paths.
func Get[T any](ctx context.Context, c *Client, path string, query url.Values) (body T, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	location := c.base.JoinPath(path)
	location.RawQuery = query.Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return body, fmt.Errorf("asking %s: the URL is not valid", c)
	}
	resp, err := do(req)
	if err != nil {
		return body, fmt.Errorf("asking %s: %w", c, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		err := fmt.Errorf("%s answered %d %s", input.ShowURL(location), resp.StatusCode, http.StatusText(resp.StatusCode))
		if resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden {
			// A proxy's refusal may quote what it was given.
			return body, fmt.Errorf("%w; check the user:password@ in --server", err)
		}
		said, _ := io.ReadAll(io.LimitReader(resp.Body, 300))
		return body, fmt.Errorf("%w: %q", err, strings.TrimSpace(string(said)))
	}
	if err := json.NewDecoder(resp.Body).Decode(&body); err != nil {
		return body, fmt.Errorf("%s is not celld-exporter's API: %w", input.ShowURL(location), err)
	}
	return body, nil
}

// do asks again for as long as a busy daemon says when to, and the request's deadline allows.
func do(req *http.Request) (*http.Response, error) {
	for {
		resp, err := http.DefaultClient.Do(req)
		if err != nil || resp.StatusCode != http.StatusServiceUnavailable {
			return resp, err
		}
		seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
		pause := time.Duration(max(seconds, 1)) * time.Second
		if deadline, _ := req.Context().Deadline(); err != nil || time.Until(deadline) < 2*pause {
			return resp, nil //nolint:nilerr // With no time to ask again at, the refusal is the answer.
		}
		resp.Body.Close()
		select {
		case <-time.After(pause):
		case <-req.Context().Done(): // The next try fails with the cause.
		}
	}
}
