package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/internal/retry"
)

// Client asks a running daemon, and asks again if it is busy.
type Client struct {
	base *url.URL
	http *http.Client
}

// NewClient takes a daemon's URL, or its HOST:PORT. The URL may have a path
// prefix, and a user and password for basic auth, which no error repeats.
// Its query and fragment, which may hold a token, are dropped.
func NewClient(server string) (*Client, error) {
	base, err := input.ParseURL(server)
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	base.RawQuery, base.Fragment = "", ""
	// A daemon answers 500 for a fault that lasts, such as a damaged file.
	final := func(resp *http.Response) bool { return resp.StatusCode == http.StatusInternalServerError }
	return &Client{base, &http.Client{Transport: retry.Transport(http.DefaultTransport, final)}}, nil
}

// NewClients is [NewClient] of each server. It skips an empty one, as from a variable that is set to nothing.
func NewClients(servers []string) (clients []*Client, _ error) {
	for _, server := range servers {
		if server == "" {
			continue
		}
		client, err := NewClient(server)
		if err != nil {
			return nil, err
		}
		clients = append(clients, client)
	}
	return clients, nil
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
	resp, err := c.http.Do(req)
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
