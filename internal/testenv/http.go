package testenv

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"testing"
)

// FreeAddress returns a loopback HOST:PORT that nothing listens on. The port is
// below those that the kernel hands out, so no connection takes it meanwhile. The
// UDP port of that number is held until the test ends, which keeps every other
// test, in any process, from being given the same one.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		tb.Cleanup(func() { claim.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	tb.Fatal("no free port on loopback")
	return ""
}

// Get returns the body at url, and an error unless the status is 200.
func Get(url string) (string, error) {
	resp, err := (&http.Client{Timeout: patience}).Get(url)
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
