// Package monitoring tests the shipped alert rules, dashboards and example
// configurations against the built binary, a real Prometheus and a real Alertmanager.
package monitoring
