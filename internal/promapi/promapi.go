// Package promapi connects to the user's Prometheus, or to another store with its
// query API. Its errors hold no secret from the URL, the settings or the server.
package promapi

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/internal/retry"
)

// ParseURL is [input.ParseURL], and also takes the URL of the query API for that of its server.
func ParseURL(text string) (*url.URL, error) {
	address, err := input.ParseURL(text)
	if err != nil {
		return nil, err
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/api/v1/query")
	return address, nil
}

// LoadConfig reads a file of Prometheus's HTTP client settings. With no file it returns the defaults.
func LoadConfig(file string) (config.HTTPClientConfig, error) {
	if file == "" {
		return config.DefaultHTTPClientConfig, nil
	}
	text, err := input.ReadFile(file, input.SettingsLimit)
	if err != nil {
		return config.HTTPClientConfig{}, err
	}
	settings, err := config.LoadHTTPConfig(text)
	if err != nil {
		return config.HTTPClientConfig{}, withoutValues(err)
	}
	settings.SetDirectory(filepath.Dir(file))
	return *settings, input.CheckSize(input.SettingsLimit, namedFiles(settings)...)
}

// namedFiles lists the files that the client will read for itself. Some names are empty.
func namedFiles(settings *config.HTTPClientConfig) []string {
	tls := settings.TLSConfig
	files := []string{settings.BearerTokenFile, tls.CAFile, tls.CertFile, tls.KeyFile}
	if auth := settings.BasicAuth; auth != nil {
		files = append(files, auth.UsernameFile, auth.PasswordFile)
	}
	if auth := settings.Authorization; auth != nil {
		files = append(files, auth.CredentialsFile)
	}
	if auth := settings.OAuth2; auth != nil {
		files = append(files, auth.ClientSecretFile, auth.ClientCertificateKeyFile, auth.TLSConfig.CAFile, auth.TLSConfig.CertFile, auth.TLSConfig.KeyFile)
	}
	if settings.HTTPHeaders != nil {
		for _, header := range settings.HTTPHeaders.Headers {
			files = append(files, header.Files...)
		}
	}
	return files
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

// New returns a client that asks again after a passing fault. It does not connect, so
// a server that is down is no error. Give the warnings of each answer to [Partial].
func New(address *url.URL, settings config.HTTPClientConfig) (v1.API, error) {
	httpClient, err := config.NewClientFromConfig(settings, "prometheus", config.WithUserAgent("celld-exporter"))
	if err != nil {
		return nil, err
	}
	httpClient.Transport = retry.Transport(httpClient.Transport, notWorthRepeating)
	client, err := api.NewClient(api.Config{Address: address.String(), Client: httpClient})
	if err != nil {
		return nil, err
	}
	return v1.NewAPI(wholeAnswers{client}), nil
}

// LabelName is a label's name that may stand unquoted in a query.
type LabelName string

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *LabelName) UnmarshalText(text []byte) error {
	if *l = LabelName(strings.TrimSpace(string(text))); !model.LegacyValidation.IsValidLabelName(string(*l)) {
		return fmt.Errorf("%q cannot be a label, whose name has only letters, digits and underscores", text)
	}
	return nil
}

// Cluster picks one cluster's series out of a store that may hold several.
type Cluster struct {
	// Label tells the clusters apart, and Name is its value. Name is empty if no cluster was named.
	Label LabelName
	Name  string
}
