package promapi

import (
	"context"
	"encoding/json"
	"net/http"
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

// partialAsWarning turns VictoriaMetrics's mark of a partial answer, a field that
// Prometheus's client drops, into the warning that other stores give.
type partialAsWarning struct{ api.Client }

func (c partialAsWarning) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	response, body, err := c.Client.Do(ctx, request)
	var fields map[string]json.RawMessage
	if err == nil && json.Unmarshal(body, &fields) == nil && string(fields["isPartial"]) == "true" {
		fields["warnings"] = json.RawMessage(`["isPartial is true"]`)
		body, err = json.Marshal(fields)
	}
	return response, body, err
}
