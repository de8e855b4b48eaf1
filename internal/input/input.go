// Package input takes in what a user hands over: a URL that they typed, and a file that they named.
// No error repeats any part of a URL, and no file is read without a limit.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errNotURL = errors.New("not a URL such as http://HOST:PORT; percent-encode any password in it")

// ParseURL reads a server's http or https URL, or its HOST:PORT. Give the result to [ShowURL] before printing it.
func ParseURL(text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := ParseSecretURL(text)
	if err != nil {
		return nil, err
	}
	// A password with an unescaped /, ? or # parses as a port and what follows it, and so would be shown.
	if strings.Contains(address.EscapedPath()+address.RawQuery+address.Fragment, "@") {
		return nil, errNotURL
	}
	return address, nil
}

// ParseSecretURL reads a whole http or https URL of which no part is ever shown, such as a webhook's.
// Unlike [ParseURL], it needs the scheme, and allows an @ in the path.
func ParseSecretURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Hostname() == "" || strings.HasSuffix(address.Host, ":") {
		return nil, errNotURL
	}
	if _, err := strconv.ParseUint(address.Port(), 10, 16); errors.Is(err, strconv.ErrRange) {
		return nil, errNotURL
	}
	if address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the scheme must be http or https")
	}
	return address, nil
}

// ShowURL names a server without its user, password, query or fragment, any of which may be a token.
func ShowURL(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}).String()
}

// Limits for the files that have none of their own.
const (
	// SecretLimit is for a file that holds one token, password or URL.
	SecretLimit = 64 << 10
	// SettingsLimit is for another program's settings or certificates, such as a kubeconfig.
	SettingsLimit = 16 << 20
)

var (
	// ErrTooLarge is the cause when a file is over its limit.
	ErrTooLarge = errors.New("it is larger than the limit")
	// ErrNotRegular is the cause when [ReadRegularFile] is given a pipe, a device or a folder.
	ErrNotRegular = errors.New("not a regular file")
)

// ReadText reads at most limit bytes of text. A byte order mark is dropped, and one of UTF-16 is obeyed.
func ReadText(r io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("%w of %s", ErrTooLarge, strings.Replace(humanize.IBytes(uint64(limit)), ".0", "", 1))
	}
	return string(data), nil
}

// ReadFile is [ReadText] of a file that is read once, which may be a pipe, as from <(command).
// Every error is an [fs.PathError], whose Err does not name the file.
func ReadFile(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := ReadText(file, limit)
	if errors.Is(err, ErrTooLarge) {
		err = &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return text, err
}

// ReadRegularFile is [ReadFile] for a file that is read again and again, where a pipe would block or be empty.
func ReadRegularFile(path string, limit int) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	return ReadFile(path, limit)
}

// CheckSize refuses any file over limit, before a library reads it with none. Every other
// fault is left for the library to name. A pipe passes, since measuring it would empty it.
func CheckSize(limit int, paths ...string) error {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe != 0 {
			continue
		}
		if _, err := ReadFile(path, limit); errors.Is(err, ErrTooLarge) {
			return err
		}
	}
	return nil
}
