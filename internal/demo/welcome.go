package demo

import (
	"fmt"
	"net"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

// Welcome says what the fleets show and where to look, given the program's path and the address that it serves.
func Welcome(fleets []Fleet, program string, address *net.TCPAddr) string {
	url := "http://" + address.String()
	if address.IP.IsUnspecified() {
		url = fmt.Sprintf("http://localhost:%d", address.Port)
	}

	var text strings.Builder
	text.WriteString("These fleets, and their four weeks of history, are simulated.\nTheir windows last seconds, where real ones last minutes.\n\n")
	for _, f := range fleets {
		fmt.Fprintf(&text, "  %-10s %s\n", f.Name, f.Shows)
	}
	fmt.Fprintf(&text, "\n  Pages      %s/\n", url)
	fmt.Fprintf(&text, "  Status     %s status --server %s\n", shellescape.Quote(program), shellescape.Quote(url))
	fmt.Fprintf(&text, "  Review     %s review --server %s\n", shellescape.Quote(program), shellescape.Quote(url))
	fmt.Fprintf(&text, "  Advice     %s%s\n", url, api.RecommendationsPath)
	fmt.Fprintf(&text, "  Metrics    %s/metrics\n\nPress Ctrl-C to stop.\n\n", url)
	return text.String()
}
