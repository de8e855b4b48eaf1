.PHONY: replay-figures bench-replay

replay-figures: ## Score the planned strategy on the demand traces in $OUTSIDE_DATA/traces
	@test -d "$(OUTSIDE_DATA)/traces" || { echo "set OUTSIDE_DATA to a folder with traces/; docs/planning.md lists them" >&2; exit 2; }
	OUTSIDE_DATA=$(abspath $(OUTSIDE_DATA)) go test ./test/replay ./internal/plan/replay -count=1 -v -run TestFigures

bench-replay: ## Measure the time and memory of replaying 50, 100 and 200 days
	go test ./test/replay -run '^$$' -bench Replay -benchtime 3x
