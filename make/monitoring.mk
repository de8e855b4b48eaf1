.PHONY: dashboards

dashboards: ## Regenerate dashboards/*.json, and the chart's copies of them and of the rules
	cd dashboards/generator && go run . ..
	rm -rf deploy/helm/celld-exporter/files/alerts deploy/helm/celld-exporter/files/dashboards
	mkdir -p deploy/helm/celld-exporter/files/alerts deploy/helm/celld-exporter/files/dashboards
	cp alerts/*.yml deploy/helm/celld-exporter/files/alerts/
	cp dashboards/*.json deploy/helm/celld-exporter/files/dashboards/
