.PHONY: bench-history bench-review-memory screenshots

bench-history: ## Measure the history file and a week's review, for 50 and 500 fleets over 90 days
	go test ./test/review -run '^$$' -bench 'Review$$' -benchtime 3x -timeout 30m

bench-review-memory: ## Check that a daemon's memory for a review of 90 days does not grow from 50 fleets to 500
	go test ./test/review -run '^$$' -bench ReviewMemory -benchtime 1x -timeout 30m

screenshots: ## Write pictures of the demo's pages, wide and narrow, light and dark, into dist/screenshots, and renew the one in the docs
	SCREENSHOTS=$(CURDIR)/dist/screenshots go test ./test/review -count=1 -run Browser
	cp dist/screenshots/docs.png docs/images/fleet.png
