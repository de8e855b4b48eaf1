.PHONY: bench-history bench-review-memory bench-prometheus bench-readers screenshots

bench-history: ## Measure the history file and the review: its pages for 50 and 500 fleets, and the command
	go test ./test/review -run '^$$' -bench 'Review(Pages|Command)' -benchtime 1x -timeout 30m

bench-review-memory: ## Check that a daemon's memory for a review of 90 days does not grow from 50 fleets to 500
	go test ./test/review -run '^$$' -bench ReviewMemory -benchtime 1x -timeout 30m

bench-prometheus: ## Measure a week's review of 50 fleets from a real Prometheus
	go test ./test/history -run '^$$' -bench FromPrometheus -benchtime 3x -timeout 30m

bench-readers: ## Measure a daemon with 500 fleets of 90 days under 200 readers
	go test ./test/history -run '^$$' -bench Crowd -benchtime 1x -timeout 30m -v

screenshots: ## Write pictures of the demo's pages, wide and narrow, light and dark, into dist/screenshots, and renew the one in the docs
	SCREENSHOTS=$(CURDIR)/dist/screenshots go test ./test/review -count=1 -run Browser
	cp dist/screenshots/docs.png docs/images/fleet.png
