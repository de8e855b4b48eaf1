package poller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
)

// Cause is a stable code for why a poll failed.
type Cause string

// The causes of a failed poll.
const (
	CauseRefused      Cause = "refused"      // Nothing listens at the address.
	CauseTimeout      Cause = "timeout"      // No whole answer came in time.
	CauseDNS          Cause = "dns"          // The host name did not resolve.
	CauseReset        Cause = "reset"        // The connection closed before an answer.
	CauseNetwork      Cause = "network"      // Any other fault on the way to the node.
	CauseUnauthorized Cause = "unauthorized" // Status 401 or 403.
	CauseRecovering   Cause = "recovering"   // Status 503, as while celld recovers its predecessor's log.
	CauseRedirect     Cause = "redirect"     // A redirect, which is never followed.
	CauseHTTPStatus   Cause = "http_status"  // Any other status but 200.
	CauseStopped      Cause = "stopped"      // An error body under status 200.
	CauseNotCelld     Cause = "not_celld"    // An answer that is not celld's /state.
	CauseTruncated    Cause = "truncated"    // The body ended early.
	CauseMalformed    Cause = "malformed"    // Invalid JSON, or an unusable "occupied".
	CauseTooLarge     Cause = "too_large"    // The body is past a limit.
	CauseLocal        Cause = "local"        // A fault on this side: the address, the token file or descriptors.
)

// Failure says why a poll failed. It never quotes a cell name or a token.
type Failure struct {
	Cause  Cause  `json:"cause"`
	Detail string `json:"detail"`
}

func (f *Failure) Error() string { return string(f.Cause) + ": " + f.Detail }

func statusFailure(status int) *Failure {
	said := fmt.Sprintf("/state answered %d", status)
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return &Failure{CauseUnauthorized, said + "; set bearerTokenFile, or let the exporter through the mesh"}
	case status == http.StatusServiceUnavailable:
		return &Failure{CauseRecovering, said + ", as celld does while it recovers its predecessor's log"}
	case status >= 300 && status < 400:
		return &Failure{CauseRedirect, said + ", and redirects are never followed; is this celld's internal port?"}
	case status == http.StatusNotFound:
		return &Failure{CauseNotCelld, said + "; is this celld's internal port?"}
	}
	return &Failure{CauseHTTPStatus, said}
}

func transportFailure(err error) *Failure {
	dnsErr, isDNS := errors.AsType[*net.DNSError](err)
	opErr, isOp := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
		return &Failure{CauseLocal, "the exporter is out of file descriptors; raise its limit"}
	case isDNS:
		return &Failure{CauseDNS, fmt.Sprintf("cannot resolve %s: %s", dnsErr.Name, dnsErr.Err)}
	case interrupted(err):
		return &Failure{CauseTimeout, "no whole answer before the poll timeout"}
	case errors.Is(err, syscall.ECONNREFUSED):
		return &Failure{CauseRefused, "connection refused; is celld running, with its internal listener on this address?"}
	case dropped(err):
		return &Failure{CauseReset, "the connection closed before an answer came"}
	case isOp:
		return &Failure{CauseNetwork, opErr.Err.Error()}
	}
	// What is left are net/http's parse errors, which quote whatever the peer sent.
	return &Failure{CauseNotCelld, "the answer is not HTTP/1.1; is this celld's internal port?"}
}

func interrupted(err error) bool {
	var netErr net.Error
	return errors.Is(err, context.Canceled) || errors.As(err, &netErr) && netErr.Timeout()
}

func dropped(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) ||
		// On seeing the node's close, net/http closes its own end, which fails a write that is under way.
		errors.Is(err, net.ErrClosed) ||
		// net/http does not export its error for a close that beat the request.
		err != nil && strings.HasSuffix(err.Error(), "server closed idle connection")
}
