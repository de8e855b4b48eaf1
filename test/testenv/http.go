package testenv

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Get returns the body at url, and an error unless the status is 200.
func Get(url string) (string, error) {
	client, began := &http.Client{Timeout: patience}, time.Now()
	resp, err := client.Get(url)
	// The exporter drops a client that is slow to send its request, as any is when the machine stalls.
	if took := time.Since(began); err != nil && took > 5*time.Second && took < patience {
		resp, err = client.Get(url)
	}
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, resp.Status, body)
	}
	return string(body), err
}

// GetJSON decodes the body at url.
func GetJSON[T any](url string) (T, error) {
	var value T
	body, err := Get(url)
	if err == nil {
		err = json.Unmarshal([]byte(body), &value)
	}
	return value, err
}
