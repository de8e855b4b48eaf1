.PHONY: dashboards test-prometheus3 bench-dashboards

dashboards: ## Regenerate dashboards/*.json, and the chart's copies of them and of the rules
	cd dashboards/generator && go run . ..
	rm -rf deploy/helm/celld-exporter/files/alerts deploy/helm/celld-exporter/files/dashboards
	mkdir -p deploy/helm/celld-exporter/files/alerts deploy/helm/celld-exporter/files/dashboards
	cp alerts/*.yml deploy/helm/celld-exporter/files/alerts/
	cp dashboards/*.json deploy/helm/celld-exporter/files/dashboards/

test-prometheus3: ## Run the rules' cases on Prometheus 3's promtool, which takes minutes to build
	cd alerts/tests/prometheus3 && go run -tags remove_all_sd github.com/prometheus/prometheus/cmd/promtool test rules ../*.yml

bench-dashboards: tools ## Run The week's queries over seven days of 500 fleets, on a real Prometheus
	go test ./test/monitoring -run '^$$' -bench TheWeek -benchtime 1x -timeout 30m
