package latency

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
)

const (
	istioHistogram = "istio_request_duration_milliseconds_bucket"

	// Istio times a WebSocket or a stream from start to end, as if it were one slow request.
	//
	// A WebSocket has the code 101. A stream has 200, and most end with one of Envoy's flags
	// for a side that hung up, or for a limit on idleness or age. A request whose client
	// gave up before any answer has the code 0, and so still counts.
	notWebSocket = `response_code!="101"`
	cutStream    = `response_code="200",response_flags=~".*(DC|DR|UC|UR|SI|DT|UMSDR).*"`

	// Only its length gives away a stream that ended in good order.
	longestRequest = time.Minute
	// shortBucket matches Istio's buckets up to longestRequest: "60000", or in Prometheus 3 "60000.0".
	shortBucket = `le=~"[0-9]{1,5}([.][0-9]+)?"`
)

// query is the PromQL for one fleet. A fleet's own query has only p95 and whenEmpty.
type query struct {
	// p95 gives one latency, in milliseconds.
	p95 string
	// idle gives a series if the fleet is known and served no requests. It is asked when
	// p95 gives none, because VictoriaMetrics drops the NaN that would tell the two apart.
	idle string
	// withoutStreams is p95 without the successful responses that outlast longestRequest.
	withoutStreams string
	// whenEmpty is the problem if there is no series, and whenSeveral if there is more than one.
	whenEmpty, whenSeveral string
}

// queryFor returns the fleet's own query, or else those of Istio's histogram.
func queryFor(spec fleet.Spec, cluster promapi.Cluster) query {
	if spec.LatencyQuery != "" {
		return query{
			p95:       spec.LatencyQuery,
			whenEmpty: "the fleet's p95LatencyQuery gave no series (on VictoriaMetrics, it must give 0 while there are no requests)",
		}
	}
	// PromQL's strings are Go's, so %q keeps any name a string.
	workload := cmp.Or(spec.WorkloadName, spec.ID.Name)
	destination := fmt.Sprintf("destination_workload=%q", workload)
	if spec.ID.Namespace != "" {
		destination += fmt.Sprintf(",destination_workload_namespace=%q", spec.ID.Namespace)
	}
	// With no cluster named, each one in the store gives a series of its own, so that they are not blended.
	apart := cluster.Label
	if cluster.Name != "" {
		// A cluster's own Prometheus adds the label only to what it sends elsewhere.
		destination += fmt.Sprintf(",%s=~%q", cluster.Label, regexp.QuoteMeta(cluster.Name)+"|")
		apart = ""
	}
	// Either of the gateway and the pods may be outside the mesh, so the worse of both reporters
	// counts. NaN, which also comes from buckets that were not kept, is dropped on every store.
	worstP95 := func(buckets string) string {
		return fmt.Sprintf("max by (%s) (histogram_quantile(0.95, sum by (le, reporter, %s) (%s)) >= 0)", apart, cluster.Label, buckets)
	}
	// Calls between the nodes are not users' requests.
	rate := func(matchers string) string {
		return fmt.Sprintf("rate(%s{%s,source_workload!=%q,%s}[2m])", istioHistogram, destination, workload, matchers)
	}
	requests := func(matchers string) string {
		return fmt.Sprintf("(%s unless %s)", rate(matchers), rate(cutStream))
	}
	const total = `le="+Inf"`
	shortSuccesses := fmt.Sprintf(`label_replace(max without (le) (%s), "le", "+Inf", "", "")`, requests(`response_code="200",`+shortBucket))
	return query{
		p95:            worstP95(requests(notWebSocket)),
		idle:           fmt.Sprintf("(sum(%s) or 0 * sum(%s)) == 0", requests(notWebSocket+","+total), rate(total)),
		withoutStreams: worstP95(shortSuccesses + " or " + requests(notWebSocket+","+shortBucket) + " or " + rate(notWebSocket+`,response_code!="200",`+total)),
		whenEmpty:      fmt.Sprintf("Prometheus has no recent %s{%s}", istioHistogram, destination),
		whenSeveral:    fmt.Sprintf("Prometheus has this workload under several values of the label %s; give this one as --cluster", cluster.Label),
	}
}
