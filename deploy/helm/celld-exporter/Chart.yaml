apiVersion: v2
name: celld-exporter
description: Metrics and sizing advice for celld fleets. It never acts; a person approves each change.
type: application
version: 0.2.0
appVersion: 0.2.0
keywords: [celld, prometheus, exporter, capacity]
