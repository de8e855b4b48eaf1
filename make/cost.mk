.PHONY: bench

bench: ## Measure CPU, memory and scrape time (Linux, about 6 minutes)
	go test -run '^$$' -bench . ./poller
	go test -run '^$$' -bench . -benchtime 1x -timeout 30m ./test/cost
